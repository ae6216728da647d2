"""The phantom's body: how much of each tissue lies at a point, in patient millimetres (LPS)."""

from enum import IntEnum
from functools import cache

import numpy as np

from kinemap.arrays import Doubles, Floats
from kinemap.jit import kernel

CANCER_MM = (-92.0, -52.0, 0.0)
CANCER_RADIUS_MM = 11.0
BENIGN_MM = (72.0, -60.0, 0.0)
FOCUS_MM = (-66.0, -66.0, 21.0)
FOCUS_RADIUS_MM = 2.5
NIPPLES_MM = ((-88.0, -104.0, -3.0), (88.0, -98.0, -3.0))
"""Right, then left."""

_PERIOD = 32
_WALL_MM = 12.0
"""How deep under the skin of the trunk the chest wall begins."""
# Nothing here allocates, and counting references to the arrays would take longer than the sums.
_formula = kernel(fastmath=True, _nrt=False)


class Component(IntEnum):
    """The rows that `fill_slice` fills: the share of each tissue, then three outlines."""

    FAT = 0
    GLAND = 1
    SKIN = 2
    MUSCLE = 3
    BONE = 4
    LUNG = 5
    BLOOD = 6
    MYOCARDIUM = 7
    LIVER = 8
    IMPLANT = 9
    CANCER_RIM = 10
    CANCER_CORE = 11
    BENIGN = 12
    FOCUS = 13
    ACTIVE_GLAND = 14
    IN_BREAST = 15
    IN_HEART = 16
    IN_CHEST = 17


@cache
def texture() -> Floats:
    """The random lattice behind every irregular shape. It is fixed, so the patient is too."""
    lattice = np.random.default_rng(11).uniform(-1, 1, (_PERIOD,) * 3)
    return np.pad(lattice.astype(np.float32), (0, 1), mode="wrap")


@_formula
def _wave(table: Floats, x: float, y: float, z: float) -> float:
    """Smooth noise from -1 to 1, with features about one unit across."""
    x, y, z = x + 0.37 * y + 512, y - 0.29 * z + 512, z + 0.31 * x + 512  # Hides the lattice.
    i, j, k = int(x), int(y), int(z)
    u, v, w = x - i, y - j, z - k
    u, v, w = u * u * (3 - 2 * u), v * v * (3 - 2 * v), w * w * (3 - 2 * w)
    i, j, k = i % _PERIOD, j % _PERIOD, k % _PERIOD
    total = 0.0
    for a in range(2):
        for b in range(2):
            along = table[k + a, j + b, i] * (1 - u) + table[k + a, j + b, i + 1] * u
            total += along * (w if a else 1 - w) * (v if b else 1 - v)
    return total


@_formula
def _inside(depth_mm: float, edge_mm: float) -> float:
    """The share of a voxel that lies under a surface, from the depth of its centre."""
    return min(max(0.5 + depth_mm / edge_mm, 0.0), 1.0)


@_formula
def _ellipsoid(x: float, y: float, z: float, a: float, b: float, c: float) -> float:
    """About the depth under an ellipsoid with semi-axes a, b and c."""
    u, v, w = x / a, y / b, z / c
    radius = np.sqrt(u * u + v * v + w * w) + 1e-6
    slope = np.sqrt((u / a) ** 2 + (v / b) ** 2 + (w / c) ** 2) + 1e-6 / min(a, b, c)
    return float((1 - radius) * radius / slope)


@_formula
def _add(shares: Floats, part: Component, share: float, free: float) -> float:
    """Give a part its share of what is still `free` of a voxel, and return the rest."""
    shares[part.value] += share * free
    return free * (1 - share)


@_formula
def _lesions(
    shares: Floats, table: Floats, x: float, y: float, z: float, scale: float, edge: float
) -> float:
    free = 1.0
    u, v, w = x - CANCER_MM[0], y - CANCER_MM[1], z - CANCER_MM[2]
    radius, apart = CANCER_RADIUS_MM * scale, np.sqrt(u * u + v * v + w * w) + 1e-6
    if apart < 1.7 * radius:
        u, v, w = u / apart, v / apart, w / apart
        lobes = 0.26 * _wave(table, 1.6 * u + 5, 1.6 * v, 1.6 * w)
        spicules = 0.5 * max(_wave(table, 4.5 * u, 4.5 * v + 9, 4.5 * w), 0.0) ** 2
        depth = radius * (0.96 + lobes + spicules) - apart
        core = 0.5 * radius * (1 + 0.5 * _wave(table, x / 4, y / 4, z / 4)) - apart
        whole = _inside(depth, edge)
        patchy = 0.4 * max(_wave(table, x / 3 + 8, y / 3, z / 3), 0.0)
        centre = max(_inside(core, 0.4 * radius), patchy)
        _add(shares, Component.CANCER_CORE, whole * centre, free)
        _add(shares, Component.CANCER_RIM, whole * (1 - centre), free)
        free -= whole
    depth = _ellipsoid(x - BENIGN_MM[0], y - BENIGN_MM[1], z - BENIGN_MM[2], 7.0, 9.5, 7.0)
    if depth > -6:
        whole = _inside(depth + 0.9 * _wave(table, x / 7, y / 7, z / 7), edge)
        # A fibroadenoma is crossed by septa that hardly enhance.
        septa = 0.3 * _inside(0.06 - abs(_wave(table, x / 6 + 4, y / 6, z / 6)), 0.25)
        _add(shares, Component.GLAND, whole * septa, free)
        _add(shares, Component.BENIGN, whole * (1 - septa), free)
        free *= 1 - whole
    apart = np.sqrt((x - FOCUS_MM[0]) ** 2 + (y - FOCUS_MM[1]) ** 2 + (z - FOCUS_MM[2]) ** 2)
    return _add(shares, Component.FOCUS, _inside(FOCUS_RADIUS_MM - apart, edge), free)


@_formula
def _breast(
    shares: Floats, table: Floats, x: float, y: float, z: float, depth: float, free: float
) -> None:
    """Gland, ligaments and vessels in fat, `depth` mm inside a breast's outline."""
    nipple = NIPPLES_MM[0] if x < 0 else NIPPLES_MM[1]
    behind = y - nipple[1]
    # Strands fan out from the nipple, so the texture is drawn on rays from just in front of it.
    fan = 70 / (behind + 35)
    u, v, w = (x - nipple[0]) * fan + nipple[0], y, z * fan
    # A vessel runs where two surfaces cross.
    first = _wave(table, u / 17 + 3, v / 42, w / 17)
    if abs(first) < 0.13:
        second = _wave(table, u / 17, v / 42 + 14, w / 17 + 7)
        vessel = _inside(0.75 - 13 * np.sqrt(first**2 + second**2), 1.6)
        free = _add(
            shares, Component.BLOOD, 0.5 * vessel * _inside(20 - abs(depth - 4), 16.0), free
        )
    strands = _wave(table, u / 7, v / 24, w / 7)
    grain = _wave(table, u / 2.8, v / 8, w / 2.8)
    gland = 0.3 * _inside(0.03 - abs(strands), 0.2) * _inside(grain + depth / 40, 1.0)
    dense = min(depth / 14 - 1.3 + 1.5 * _inside(12 - behind, 24.0), 0.22, (-22 - y) / 26 - 0.35)
    if dense > -1.5:
        fine = _wave(table, x / 1.9, y / 2.6, z / 1.9)
        share = _inside(dense + 0.7 * strands + 0.5 * grain + 0.25 * fine, 0.75)
        gland = max(gland, share * (0.9 + 0.1 * fine))
        active = _inside(_wave(table, x / 6 + 9, y / 9, z / 6) - 0.45, 1.0)
        _add(shares, Component.ACTIVE_GLAND, gland * active, free)
        _add(shares, Component.GLAND, gland * (1 - active), free)
    else:
        _add(shares, Component.GLAND, gland, free)
    _add(shares, Component.FAT, 1 - gland, free)


@_formula
def _chest(
    shares: Floats, table: Floats, x: float, y: float, z: float, depth: float, free: float
) -> None:
    """Muscle, ribs, heart, liver and lungs, `depth` mm behind the front of the chest wall."""
    rough = _wave(table, x / 14, y / 14, z / 14)
    pectoral = max((12 + 2 * rough) * (1 - ((abs(x) - 66) / 58) ** 2) * (1 + z / 220), 0.0)
    ribs = depth - pectoral
    if ribs < 13:
        sternum = _inside(_ellipsoid(x, depth - 6, 0.0, 16.0, 5.0, 1.0), 1.5)
        between = abs((z + 0.18 * abs(x) + 1300) % 26 - 13)
        rib = _inside(_ellipsoid(between, ribs - 6, 0.0, 6.0, 3.5, 1.0), 1.5) * _inside(
            abs(x) - 17, 2.0
        )
        free = _add(shares, Component.BONE, max(sternum, rib), free)
        streak = 0.4 * max(_wave(table, x / 20, depth / 1.5, z / 8), 0.0) * _inside(7 - ribs, 3.0)
        free = _add(
            shares, Component.FAT, max(0.8 * _inside(0.7 - abs(ribs - 1), 1.2), streak), free
        )
        free = _add(shares, Component.MUSCLE, _inside(10 - ribs + 1.5 * rough, 3.0), free)
    u, v = 0.8 * (x - 20) - 0.6 * (y - 60), 0.6 * (x - 20) + 0.8 * (y - 60)
    heart = _ellipsoid(u, v, z + 14, 60.0, 44.0, 54.0) + 2 * rough
    shares[Component.IN_HEART.value] = free * _inside(heart, 2.0)
    if heart > -8:
        left = _ellipsoid(u - 10, v - 15, z + 14, 38.0, 17.0, 38.0)
        right = _ellipsoid(u + 4, v + 22, z + 14, 42.0, 14.0, 38.0)
        atrium = _ellipsoid(u + 40, v - 8, z + 6, 14.0, 22.0, 30.0)
        chamber = max(left, right, atrium) + 3 * rough + 2.5 * _wave(table, x / 6, y / 6, z / 6)
        free = _add(shares, Component.BLOOD, _inside(chamber, 7.0), free)
        free = _add(shares, Component.MYOCARDIUM, _inside(heart, 5.0), free)
        free = _add(shares, Component.FAT, _inside(heart + 4, 3.0), free)
    liver = _ellipsoid(x + 52, y - 84, z + 104, 92.0, 72.0, 70.0) + 2 * rough
    free = _add(shares, Component.LIVER, _inside(liver, 4.0), free)
    free = _add(
        shares, Component.BLOOD, _inside(11 - np.sqrt((x - 16) ** 2 + (y - 124) ** 2), 2.0), free
    )
    free = _add(
        shares, Component.MUSCLE, 0.6 * _inside(min(16 - abs(x - 4) + 4 * rough, y - 60), 4.0), free
    )
    branches = _inside(_wave(table, x / 4, y / 5, z / 9) - 0.95 + min(ribs, 70.0) / 280, 0.4)
    _add(shares, Component.LUNG, 1.0, _add(shares, Component.BLOOD, 0.4 * branches, free))


@_formula
def fill_slice(
    parts: Floats,
    table: Floats,
    affine: Doubles,
    index: int,
    edge_mm: float,
    cancer_scale: float,
    implants: bool,
) -> None:
    """Add to `parts` (y, Component, x) what lies in slice `index`. Edges blur over `edge_mm`."""
    for row in range(parts.shape[0]):
        for column in range(parts.shape[2]):
            x = affine[0, 0] * index + affine[0, 1] * row + affine[0, 2] * column + affine[0, 3]
            y = affine[1, 0] * index + affine[1, 1] * row + affine[1, 2] * column + affine[1, 3]
            z = affine[2, 0] * index + affine[2, 1] * row + affine[2, 2] * column + affine[2, 3]
            across, deep = (x / 156) ** 2, ((y - 88) / (106 - 0.04 * z)) ** 2
            squarish = 0.55 * (across + deep) + 0.45 * np.sqrt(across**2 + deep**2)
            trunk = 106 * (1 - np.sqrt(squarish))
            nipple = NIPPLES_MM[0] if x < 0 else NIPPLES_MM[1]
            u, v, w = x - nipple[0], y - nipple[1], z - nipple[2]
            outward = u - np.sign(x) * (2 - 0.1 * v)
            mound = _ellipsoid(outward, min(v - 84, 0.0) + max(v - 96, 0.0), w, 59.0, 81.0, 60.0)
            if abs(mound) < 12:
                mound += (
                    1.3
                    * _wave(table, x / 45, y / 45, z / 45)
                    * min(abs(v) / 30, 1.0)
                    * (1 - abs(mound) / 12)
                )
            blend = max(16 - abs(trunk - mound), 0.0)
            tip = _ellipsoid(u, v - 4, w, 6.5, 5.5, 6.5)
            depth = max(max(trunk, mound) + blend * blend / 64, tip)
            if depth < -edge_mm:
                continue
            shares = parts[row, :, column]
            body = _inside(depth, edge_mm)
            wall = _inside(trunk - _WALL_MM, edge_mm)
            shares[Component.IN_BREAST.value] = body * (1 - wall) * _inside(mound, edge_mm)
            shares[Component.IN_CHEST.value] = wall
            free = body * _lesions(shares, table, x, y, z, cancer_scale, edge_mm)
            free = _add(shares, Component.GLAND, _inside(tip, edge_mm), free)
            free = _add(shares, Component.SKIN, _inside(1.7 - depth, edge_mm), free)
            if wall > 0:
                _chest(shares, table, x, y, z, trunk - _WALL_MM, free * wall)
            if wall < 1:
                free *= 1 - wall
                if implants:
                    shell = min(_ellipsoid(outward, v - 78, w, 46.0, 36.0, 46.0), 8 - trunk)
                    free = _add(shares, Component.IMPLANT, _inside(shell, edge_mm), free)
                _breast(shares, table, x, y, z, mound, free)
