import shutil
import subprocess
import sys
import venv

from tests.user import ROOT, until


def test_the_demo_runs_from_a_built_wheel_in_a_clean_environment(tmp_path, launch):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    )
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    shutil.rmtree(source)
    venv.create(place := tmp_path / "env", symlinks=True)
    python, (wheel,) = place / "bin" / "python", tmp_path.glob("*.whl")
    install = ["install", "--quiet", "--no-compile", "--only-binary", ":all:", wheel]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    where = subprocess.check_output([python, "-c", "import vision; print(vision.__file__)"], cwd=tmp_path, text=True)
    assert where.startswith(str(place))
    demo = launch("demo", "--speed", 20, command=[place / "bin" / "cakecam"], cwd=tmp_path)
    until(lambda: any(event.get("reason") == "wrong_kind" for event in demo.events()), 300)
    assert "keepLive" in demo.get("static/app.js")
    assert "What happened" in demo.get("games/1/report.html")
    assert "Befehle" in subprocess.check_output([place / "bin" / "cakecam", "-h"], env={"LANGUAGE": "de"}, text=True)
    for words in (
        ["calibrate", ROOT / "samples/standin/board.jpg"],
        ["print", "--out", "a.pdf"],
        ["report", "--out", "a.jpg"],
    ):
        subprocess.run([place / "bin" / "cakecam", *words], check=True, cwd=tmp_path)
    demo.kill()
    shutil.rmtree(place)


def test_opencv_is_loaded_only_after_the_command_has_set_its_environment():
    probe = "import sys, companion.cli; print(sorted({'cv2', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, cwd=ROOT).stdout == "[]\n"
