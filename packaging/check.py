"""Try the installers in dist/ as users would: in a bare Debian, under Wine, and from source.

Run it as root on Debian, after make.py. It installs the Debian packages that it needs, and leaves
a screenshot of each window in build/checks/.
"""

import argparse
from pathlib import Path

from checks import debian, files, from_source, old_processor, under_wine

CHECKS = {
    "files": files.check,
    "debian": debian.check,
    "windows": under_wine.check,
    "old-processor": old_processor.check,
    "source": from_source.check,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("large_exam", type=Path, help="an exam's folder, to open in the bare Debian")
    add("small_exam", type=Path, help="an exam's folder, for all the other checks")
    add("--only", nargs="+", choices=CHECKS, default=CHECKS)
    arguments = parser.parse_args()
    for name in arguments.only:
        exam = arguments.large_exam if name == "debian" else arguments.small_exam
        CHECKS[name](exam.resolve())
    print("All checks passed.")


if __name__ == "__main__":
    main()
