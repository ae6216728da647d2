"""The portable archive and the Debian package, for an ordinary user of a bare Debian."""

import shutil
import tarfile

from checks import (
    ODD_NAME,
    SCRATCH,
    require,
    require_analysis,
    require_clean_home,
    require_self_test,
    use_window,
)
from screen import virtual_screen
from shell import (
    DEBIAN_PACKAGE,
    LINUX_ARCHIVE,
    VERSION,
    emptied,
    need_debian_packages,
    run,
    stage,
)

ROOT = SCRATCH / "debian"
# The mounts exist for one command alone, so that deleting the root can never reach through them.
_MOUNTS = (
    'root=$0; mount -t proc proc "$root/proc"; mount -t tmpfs shm "$root/dev/shm"; '
    'mount --bind -o ro "$1" "$root/srv"; shift; exec chroot "$root" "$@"'
)
_PATH = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"


def check(exam):
    need_debian_packages("debootstrap")
    inside = ("unshare", "--mount", "sh", "-ec", _MOUNTS, ROOT, exam)
    as_root = (*inside, "env", _PATH, "DEBIAN_FRONTEND=noninteractive")
    with stage("Making a bare Debian 12"):
        downloads = SCRATCH / "debootstrap"
        downloads.mkdir(parents=True, exist_ok=True)
        run(
            "debootstrap",
            "--variant=minbase",
            f"--cache-dir={downloads}",
            "bookworm",
            emptied(ROOT),
        )
    with stage("Installing the package"):
        shutil.copy(DEBIAN_PACKAGE, ROOT / "tmp/kinemap.deb")
        run(*as_root, "apt-get", "update")
        run(*as_root, "apt-get", "install", "--yes", "--no-install-recommends", "/tmp/kinemap.deb")
        require(not list(ROOT.glob("usr/bin/python*")), "the system has no Python")
        require((ROOT / "usr/share/applications/kinemap.desktop").exists(), "there is a menu entry")
    _use("package", inside, "kinemap")
    with stage("Removing the package, and unpacking the portable archive"):
        run(*as_root, "dpkg", "--purge", "kinemap")
        require(not (ROOT / "opt/kinemap").exists(), "nothing of the package is left")
        require((ROOT / "home/package/results").exists(), "the user's files are left")
        with tarfile.open(LINUX_ARCHIVE) as archive:
            archive.extractall(ROOT / "media" / ODD_NAME, filter="tar")
        run("chmod", "-R", "a-w", ROOT / "media" / ODD_NAME)
    _use("portable", inside, f"/media/{ODD_NAME}/kinemap-{VERSION}/kinemap")


def _use(user, inside, program):
    run(*inside, "useradd", "--create-home", user)
    home = ROOT / "home" / user
    kinemap = (*inside, "setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups")
    kinemap += ("env", "-i", _PATH, f"HOME=/home/{user}")
    with (
        stage(f"As the user {user}: the first start, in a real window"),
        virtual_screen() as screen,
    ):
        use_window(user, screen, *kinemap, f"DISPLAY={screen.display}", program, "/srv")
    with stage(f"As the user {user}: the self-test, and an analysis with motion correction"):
        require_self_test(run(*kinemap, program, "self-test", "--json"))
        out = f"/home/{user}/results"
        run(*kinemap, program, "analyse", "/srv", "--correct-motion", "--out", out)
        require_analysis(home / "results")
        require_clean_home(home)
