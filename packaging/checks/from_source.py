"""Kinemap installed by pip outside the checkout, with the newest libraries that it allows."""

import sys
import tempfile
from pathlib import Path

from checks import require_analysis, use_window
from screen import virtual_screen
from shell import ROOT, run, stage


def check(exam):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        pip, kinemap = home / "venv/bin/pip", home / "venv/bin/kinemap"
        settings = {"KINEMAP_HOME": home, "PYTHONPATH": ""}
        run(sys.executable, "-m", "venv", home / "venv")
        run(pip, "wheel", "--no-deps", "--wheel-dir", home, ROOT)
        for name, source in (("wheel", *home.glob("*.whl")), ("git", f"git+{ROOT.as_uri()}")):
            with stage(f"Installed from {name}: an analysis, and the demo in a real window"):
                run(pip, "uninstall", "--yes", "kinemap")
                run(pip, "install", source)
                run(kinemap, "analyse", exam, "--out", home / name, env=settings, cwd=home)
                require_analysis(home / name)
                with virtual_screen() as screen:
                    use_window(name, screen, kinemap, "--demo", env=settings, cwd=home)
