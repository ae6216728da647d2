"""Build Kinemap's installers into dist/. It needs Python 3.11 with pip, and micromamba.

On Linux it builds for both systems, for Windows under Wine, and installs the Debian packages that
this needs. If KINEMAP_SIGN holds a command, each Windows program's path is given to it in turn.
"""

import argparse
import hashlib

import linux
import windows
from bundle import make_bundle
from shell import DIST, ON_WINDOWS, stage

SYSTEMS = {"windows": windows} if ON_WINDOWS else {"linux": linux, "windows": windows}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SYSTEMS, help="build for this system alone")
    parser.add_argument("--bundle", action="store_true", help="stop at the self-tested bundle")
    arguments = parser.parse_args()
    for system in [arguments.only] if arguments.only else SYSTEMS:
        make_bundle(system)
        if not arguments.bundle:
            DIST.mkdir(exist_ok=True)
            with stage(f"Packing for {system}"):
                packed = SYSTEMS[system].pack()
            for path in packed:
                checksum = hashlib.sha256(path.read_bytes()).hexdigest()
                path.with_name(f"{path.name}.sha256").write_text(f"{checksum}  {path.name}\n")
                print(f"{path}: {path.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
