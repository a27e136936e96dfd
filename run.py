"""Run a command in this checkout's own environment, which is made on first use. It needs nothing but Python.

python run.py netwright --help
python run.py pytest
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VERSION = (ROOT / ".python-version").read_text(encoding="ascii").strip()
ENVIRONMENT = ROOT / f".venv-{VERSION}"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"netwright": "all", "pytest": "all,test", "ruff": "all,lint", "mypy": "all,lint"}


def interpreter() -> list[str]:
    """The version for which every optional library is built, if it is installed; or else this one."""
    command = ["py", f"-{VERSION}"] if os.name == "nt" else [f"python{VERSION}"]
    if shutil.which(command[0]) and not subprocess.run([*command, "-V"], cwd=ROOT, capture_output=True).returncode:
        return command
    if sys.version_info < tuple(map(int, VERSION.split("."))):
        sys.exit(f"Netwright needs Python {VERSION} or later.")
    return [sys.executable]


def install(extras: str) -> None:
    stamp = ENVIRONMENT / f"installed-{extras}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if not PYTHON.exists() or not any(ENVIRONMENT.glob("installed-*")):
        subprocess.run([*interpreter(), "-m", "venv", ENVIRONMENT], cwd=ROOT, check=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]"]
    subprocess.run(pip, cwd=ROOT, stdout=sys.stderr, check=True)
    stamp.write_bytes(wanted)


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in EXTRAS:
        sys.exit(f"Usage: python run.py {'|'.join(EXTRAS)} [ARGUMENTS]")
    install(EXTRAS[sys.argv[1]])
    command = subprocess.Popen([PYTHON, "-m", *sys.argv[1:]])
    while True:
        try:
            return command.wait()
        except KeyboardInterrupt:  # the command got it too, and may want to save its work
            continue


if __name__ == "__main__":
    sys.exit(main())
