"""Run a command in this checkout's own environment, which is made on first use. It needs nothing but Python.

python run.py netwright --help
python run.py pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"netwright": "all", "pytest": "all,test", "ruff": "all,lint", "mypy": "all,lint"}


def install(extras: str) -> None:
    stamp = ENVIRONMENT / f"installed-{extras}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]"]
    subprocess.run(pip, cwd=ROOT, stdout=sys.stderr, check=True)
    stamp.write_bytes(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Netwright needs Python 3.11 or later.")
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
