"""Set up whatever is missing, then run cakecam or its tests.

python3 run.py demo       or any other cakecam command
python3 run.py test       further words go to pytest
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install into .venv, unless this pyproject.toml already has been."""
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}; this happens once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"]
    subprocess.run(pip, cwd=ROOT, check=True, stdout=sys.stderr)
    stamp.write_text(wanted)


def install_chromium() -> None:
    """Debian's, where we may install it; otherwise Playwright's own."""
    if os.environ.get("CHROMIUM") or any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for words in (["update"], ["install", "--yes", "chromium"]):
            subprocess.run(["apt-get", "-qq", *words], check=True, env=quiet)
    else:
        subprocess.run([str(PYTHON), "-m", "playwright", "install", "chromium"], check=True)


def main(words: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("cakecam needs Python 3.11 or newer.")
    testing = words[:1] == ["test"]
    try:
        install("[dev]" if testing else "")
        if testing:
            install_chromium()
    except subprocess.CalledProcessError:
        sys.exit("The set-up failed; the lines above say why.")
    if testing:
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", "pytest", *words[1:]] if testing else [str(PYTHON), "-P", "-m", "companion", *words]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
