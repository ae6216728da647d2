"""How much Kinemap will read. Each limit is checked from headers, before memory is taken."""

import math
from collections.abc import Iterable

from kinemap.errors import InputError

MOST_VOXELS = 4_000_000_000
"""Over all phases."""
MOST_PHASES = 20_000
MOST_FILES = 500_000
MOST_HEADER_BYTES = 512 * 2**20
MOST_UNPACKED_BYTES = 32 * 2**30
MOST_PACKING = 100
"""Images pack to a half or a tenth. What packs tighter than this, and is large, is no exam."""
LARGE_BYTES = 256 * 2**20


def check_voxels(phases: int, shape: Iterable[int]) -> None:
    sizes = [phases, *map(int, shape)]
    if math.prod(sizes) > MOST_VOXELS:
        raise InputError(
            f"The headers describe {' × '.join(map(str, sizes))} voxels, which is over the limit "
            f"of {MOST_VOXELS:,}. The files may be damaged."
        )
    if phases > MOST_PHASES:
        raise InputError(
            f"There are {phases:,} phases, which is over the limit of {MOST_PHASES:,}."
        )


def check_files(count: int) -> None:
    if count > MOST_FILES:
        raise InputError(
            f"There are more files than the limit of {MOST_FILES:,}. Open the folder of one exam."
        )


def check_unpacked(unpacked_bytes: int, packed_bytes: int) -> None:
    size = f"{unpacked_bytes / 2**30:,.1f} GB"
    if unpacked_bytes > MOST_UNPACKED_BYTES:
        raise InputError(
            f"The archive unpacks to {size} or more, which is over the limit of "
            f"{MOST_UNPACKED_BYTES // 2**30} GB."
        )
    if unpacked_bytes > max(LARGE_BYTES, MOST_PACKING * packed_bytes):
        raise InputError(
            f"The archive unpacks to {size} or more, which is over the limit of {MOST_PACKING} "
            "times its own size. Images do not pack so tightly."
        )
