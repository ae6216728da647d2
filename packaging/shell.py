"""What the build and its checks share: places, the version, and running programs."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
BUILD = ROOT / "build"
DIST = ROOT / "dist"
VERSION = re.search(r'__version__ = "(.+)"', (ROOT / "app/kinemap/__init__.py").read_text())[1]
ON_WINDOWS = os.name == "nt"
RUNTIME = "kinemap-runtime"
"""The folder beside the programs that holds all the rest of a bundle."""

DEBIAN_PACKAGE = DIST / f"kinemap_{VERSION}_amd64.deb"
LINUX_ARCHIVE = DIST / f"kinemap-{VERSION}-linux-x64.tar.xz"
WINDOWS_INSTALLER = DIST / f"kinemap-{VERSION}-windows-x64-setup.exe"
WINDOWS_ARCHIVE = DIST / f"kinemap-{VERSION}-windows-x64.zip"


def environment(changes):
    return os.environ | {name: str(value) for name, value in (changes or {}).items()}


def run(*command, env=None, cwd=None, status=0):
    """Give a program's standard output. If it ends with another `status`, show all and stop."""
    done = subprocess.run(
        [str(word) for word in command],
        env=environment(env),
        cwd=cwd,
        input="",  # Programs under Wine need pipes for all three streams.
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != status:
        sys.exit(f"{done.stdout}{done.stderr}\n{done.args} ended with {done.returncode}.")
    return done.stdout


@contextmanager
def stage(title):
    print(title, end=" ... ", flush=True)
    start = time.monotonic()
    yield
    print(f"{time.monotonic() - start:.0f} s", flush=True)


def emptied(folder):
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def files_below(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def digest(files):
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()[:16]


def need_debian_packages(*names):
    listing = run("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n")
    if missing := [name for name in names if f"{name} installed" not in listing.splitlines()]:
        apt = [*["sudo"] * (os.geteuid() != 0), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        with stage(f"Installing {', '.join(missing)}"):
            run(*apt, "update")
            run(*apt, "install", "--yes", "--no-install-recommends", *missing)
