import shutil
import subprocess
import sys
import sysconfig
import venv

from tests.user import ROOT, until


def test_the_demo_runs_from_a_built_wheel_outside_the_checkout(tmp_path, launch):
    """The new environment borrows only the dependencies, so that this needs no network."""
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    shutil.rmtree(source)
    venv.create(place := tmp_path / "env", symlinks=True)
    python, (wheel,) = place / "bin" / "python", tmp_path.glob("*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", "--no-index", wheel], check=True
    )
    (next(place.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output([python, "-c", "import vision; print(vision.__file__)"], cwd=tmp_path, text=True)
    assert where.startswith(str(place))
    demo = launch("demo", "--speed", 20, command=[place / "bin" / "cakecam"], cwd=tmp_path)
    until(lambda: any(event.get("verdict") == "illegal" for event in demo.events()), 300)
    assert "keepLive" in demo.get("static/app.js")
    assert "What happened" in demo.get("games/1/report.html")
    assert "Befehle" in subprocess.check_output([place / "bin" / "cakecam", "-h"], env={"LANGUAGE": "de"}, text=True)
