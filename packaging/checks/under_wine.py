"""The Windows installer and portable archive, in a fresh Wine prefix."""

import shutil
import zipfile
from functools import partial

from checks import (
    ODD_NAME,
    SCRATCH,
    require,
    require_analysis,
    require_clean_home,
    require_self_test,
    use_window,
)
from checks.files import require_licences
from shell import RUNTIME, VERSION, WINDOWS_ARCHIVE, WINDOWS_INSTALLER, files_below, stage
from wine import fresh_wine, windows_path

_FOLDER_MENU = r"\Software\Classes\Directory\shell\Kinemap\command"
_UNINSTALL = r"\Software\Microsoft\Windows\CurrentVersion\Uninstall\Kinemap"
_IN_USE = 32


def check(exam):
    with fresh_wine(SCRATCH / "wine") as wine:
        (home,) = (path for path in (wine.drive / "users").iterdir() if path.name != "Public")
        _for_one_user(wine, home, windows_path(exam))
        with stage("Installing for all users, and uninstalling"):
            folder = wine.drive / "Program Files/Kinemap"
            _install(wine, "HKLM", wine.drive / "ProgramData", "/AllUsers")
            require(VERSION in wine(folder / "kinemap.exe", "--version"), "the program runs")
            _uninstall(wine, "HKLM", wine.drive / "ProgramData", folder)
            require(not folder.exists(), "its folder is gone")
        with stage("The portable archive for Windows"):
            with zipfile.ZipFile(WINDOWS_ARCHIVE) as archive:
                archive.extractall(wine.drive / ODD_NAME)
            program = wine.drive / ODD_NAME / f"kinemap-{VERSION}/kinemap.exe"
            require_self_test(wine(program, "self-test", "--json"))
            require_clean_home(home)


def _for_one_user(wine, home, exam):
    folder = home / "AppData/Local/Programs/Kinemap"
    program, results = folder / "kinemap.exe", folder / ODD_NAME
    with stage("Installing silently for one user"):
        _install(wine, "HKCU", home)
        require_licences([path.relative_to(home).as_posix() for path in files_below(folder)])
    with stage("The first start in a real window, which no upgrade may interrupt"):
        window = "wine", folder / "kinemap-window.exe", exam
        upgrade = partial(wine, WINDOWS_INSTALLER, "/S", status=_IN_USE)
        use_window("windows", wine.screen, *window, env=wine.settings, meanwhile=upgrade)
    with stage("The self-test, and an analysis"):
        require_self_test(wine(program, "self-test", "--json"))
        wine(program, "analyse", exam, "--out", windows_path(results))
        require_analysis(results)
        require_clean_home(home)
    own = [*files_below(results), *files_below(home / "AppData/Local/kinemap")]
    require(any(path.name == "kinemap.ini" for path in own), "the settings were saved")
    with stage("Upgrading over itself"):
        shutil.copy(program, stale := folder / RUNTIME / "of-an-earlier-version.dll")
        _install(wine, "HKCU", home)
        require(not stale.exists(), "no file of the earlier version is left")
        wine(program, "info", exam)
    with stage("Uninstalling"):
        _uninstall(wine, "HKCU", home, folder)
        require(list(folder.iterdir()) == [results], "all of the program is gone")
        require(all(path.exists() for path in own), "the user's own files are left")


def _install(wine, hive, profile, *options):
    wine(WINDOWS_INSTALLER, "/S", *options)
    require("kinemap-window.exe" in wine("reg", "query", hive + _FOLDER_MENU), "folders open in it")
    require(VERSION in wine("reg", "query", hive + _UNINSTALL), "Windows lists it")
    require(list(profile.rglob("Start Menu/Programs/Kinemap.lnk")), "it is in the Start menu")


def _uninstall(wine, hive, profile, folder):
    wine(folder / "uninstall.exe", "/S")
    wine.wait()  # It hands over to a copy of itself.
    for key in (_FOLDER_MENU, _UNINSTALL):
        wine("reg", "query", hive + key, status=1)
    require(not list(profile.rglob("Kinemap*.lnk")), "it has left the Start menu")
