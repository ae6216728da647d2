"""A synthetic breast exam with known truth, for the demo and the tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Bytes, Doubles, Floats, Mask
from kinemap.imaging.anatomy.labels import TissueLabel
from kinemap.imaging.exam import Acquisition, Exam, Identity
from kinemap.imaging.geometry.grid import Grid, Plane, Point, Voxel
from kinemap.imaging.phantom import tissues
from kinemap.imaging.phantom.tissues import Component
from kinemap.imaging.timing.phase_times import Timing
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

# Signal before contrast with and without fat suppression; then a, rise_s and fade_s of the
# enhancement a (1 - exp(-t / rise_s)) exp(-t / fade_s), where a is a multiple of that signal.
_TISSUES = {
    Component.FAT: (105, 760, 0.04, 200, np.inf),
    Component.GLAND: (300, 270, 0.5, 330, np.inf),
    Component.ACTIVE_GLAND: (300, 270, 1.15, 260, np.inf),
    Component.SKIN: (270, 270, 0.25, 200, np.inf),
    Component.MUSCLE: (255, 240, 0.18, 150, np.inf),
    Component.BONE: (110, 430, 0.12, 100, np.inf),
    Component.LUNG: (26, 26, 0.3, 20, 600),
    Component.BLOOD: (230, 210, 2.8, 12, 700),
    Component.MYOCARDIUM: (260, 240, 0.95, 30, 800),
    Component.LIVER: (340, 330, 0.9, 45, 1100),
    Component.IMPLANT: (60, 150, 0.0, 1, np.inf),
    Component.CANCER_RIM: (290, 240, 2.45, 32, 800),
    Component.CANCER_CORE: (270, 225, 1.15, 70, np.inf),
    Component.BENIGN: (300, 250, 2.0, 165, np.inf),
    Component.FOCUS: (290, 240, 1.75, 38, 2400),
}
# Each plane's field of view along (z, y, x), and its centre. Sagittal shows the right breast.
_VIEWS: dict[Plane, tuple[Point, Point]] = {
    "axial": ((144, 235.2, 336), (0, 0, 0)),
    "sagittal": ((132, 180, 180), (-84, -28, 0)),
    "coronal": ((160, 168, 336), (0, -36, 0)),
}


@dataclass(frozen=True, eq=False)
class Phantom:
    """An exam and its truth. A mask holds the voxels that are more than half that thing.

    The cancer (right breast) washes out at its rim, the benign mass (left) is persistent, and both
    cross the central axial slice. The focus (right) is 5 mm across. `nipples_mm` is right, left.
    `labels` holds each voxel's `TissueLabel`; an implant counts as fat.
    """

    exam: Exam
    cancer: Mask
    benign: Mask
    focus: Mask
    breast: Mask
    heart: Mask
    labels: Bytes
    cancer_mm: Point
    benign_mm: Point
    focus_mm: Point
    nipples_mm: tuple[Point, Point]


def phantom_grid(shape: Voxel = (72, 224, 320), plane: Plane = "axial") -> Grid:
    """A grid of any `shape` over the phantom's usual field of view in a plane."""
    extent_mm, centre_mm = _VIEWS[plane]
    z, y, x = (extent / count for extent, count in zip(extent_mm, shape, strict=True))
    return Grid.regular(shape, (z if shape[0] > 1 else 3.0, y, x), plane, centre_mm)


def make_phantom(
    grid: Grid | None = None,
    *,
    times_s: Sequence[float] = (-45, 90, 180, 270, 360, 450),
    fat_suppressed: bool = True,
    focus_gain: float = 1.0,
    noise: float = 11.0,
    seed: int = 0,
    cancer_scale: float = 1.0,
    shift_mm: Point = (0, 0, 0),
    implants: bool = False,
) -> Phantom:
    """The same patient on any grid, by default `phantom_grid()`.

    Phases at `times_s` <= 0 are the baseline. `focus_gain` scales the coil's sensitivity around the
    focus. `noise` is the standard deviation in each channel (gland is about 300), and `seed`
    changes nothing else. `cancer_scale` scales the cancer's diameter; `shift_mm` moves the patient.
    """
    grid = grid or phantom_grid()
    in_patient = Grid(grid.shape, grid.affine.copy())
    in_patient.affine[:3, 3] -= shift_mm
    signals = _tissue_signals(np.array(times_s, np.float64), fat_suppressed)
    random = np.random.default_rng(seed)
    # Each row takes its noise from a random place in one pool, which is far quicker than drawing.
    pool = noise * random.standard_normal(2**19 + grid.shape[2], np.float32)
    places = random.integers(2**19, size=(*grid.shape[:2], len(times_s), 2))
    signal = np.empty((len(times_s), *grid.shape), np.int16)
    truth = np.empty((5, *grid.shape), np.bool_)
    labels = np.empty(grid.shape, np.uint8)
    edge_mm = min(1.2 * float(np.median(grid.spacing_mm)), 3.0)
    table = tissues.texture()

    def scan(z: int, _: int) -> None:
        parts = np.zeros((grid.shape[1], len(Component), grid.shape[2]), np.float32)
        affine = in_patient.affine
        tissues.fill_slice(parts, table, affine, z, edge_mm, float(cancer_scale), implants)
        _acquire(signal, z, parts, signals, affine, float(focus_gain), pool, places[z])
        truth[0, z] = parts[:, Component.CANCER_RIM] + parts[:, Component.CANCER_CORE] > 0.5
        for row, part in enumerate(
            (Component.BENIGN, Component.FOCUS, Component.IN_BREAST, Component.IN_HEART), 1
        ):
            truth[row, z] = parts[:, part] > 0.5
        labels[z] = _labels(parts)

    def moved(point_mm: Point) -> Point:
        left, posterior, superior = np.add(point_mm, shift_mm).tolist()
        return left, posterior, superior

    in_parallel(scan, grid.shape[0])
    baseline_frames = max(sum(time <= 0 for time in times_s), 1)
    exam = Exam(
        signal,
        grid,
        Timing(len(times_s), tuple(map(float, times_s)), int(baseline_frames), "synthetic"),
        Identity("Synthetic phantom", "DEMO", description="Synthetic breast exam, not a patient"),
        Acquisition(repetition_time_ms=4.5, flip_angle_deg=12.0, field_strength_t=1.5),
        synthetic=True,
    )
    cancer, benign, focus, breast, heart = truth
    centres = moved(tissues.CANCER_MM), moved(tissues.BENIGN_MM), moved(tissues.FOCUS_MM)
    nipples = moved(tissues.NIPPLES_MM[0]), moved(tissues.NIPPLES_MM[1])
    return Phantom(exam, cancer, benign, focus, breast, heart, labels, *centres, nipples)


def _labels(parts: Floats) -> Bytes:
    """The labels (y, x) of a slice's `parts` (y, Component, x)."""
    body = parts[:, : Component.IN_BREAST].sum(axis=1)
    skin = parts[:, Component.SKIN]
    fat = parts[:, Component.FAT] + parts[:, Component.IMPLANT]
    labels = np.where(fat > body / 2, np.uint8(TissueLabel.FAT), np.uint8(TissueLabel.GLAND))
    labels[skin > body / 2] = TissueLabel.SKIN
    labels[parts[:, Component.IN_CHEST] > 0.5] = TissueLabel.CHEST
    labels[body <= 0.5] = TissueLabel.AIR
    return labels


def _tissue_signals(times_s: Doubles, fat_suppressed: bool) -> Floats:
    """(t, Component): the signal of each pure tissue, and 0 for the outlines."""
    signals = np.zeros((len(times_s), len(Component)), np.float32)
    since_s = np.maximum(times_s, 0)
    for part, (suppressed, plain, height, rise_s, fade_s) in _TISSUES.items():
        enhancement = height * (1 - np.exp(-since_s / rise_s)) * np.exp(-since_s / fade_s)
        signals[:, part] = (suppressed if fat_suppressed else plain) * (1 + enhancement)
    return signals


@kernel(fastmath=True)
def _acquire(
    signal: Array,
    index: int,
    parts: Floats,
    signals: Floats,
    affine: Doubles,
    focus_gain: float,
    pool: Floats,
    places: Array,
) -> None:
    """Fill slice `index` with the mixed tissues, times the coil's gain, with Rician noise."""
    width = parts.shape[2]
    gains, clean = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(parts.shape[0]):
        for column in range(width):
            x = affine[0, 0] * index + affine[0, 1] * row + affine[0, 2] * column + affine[0, 3]
            y = affine[1, 0] * index + affine[1, 1] * row + affine[1, 2] * column + affine[1, 3]
            z = affine[2, 0] * index + affine[2, 1] * row + affine[2, 2] * column + affine[2, 3]
            gain = (1.08 - 0.0004 * x) / (1 + (max(y + 55, 0.0) / 135) ** 2 + (z / 190) ** 2)
            focus = tissues.FOCUS_MM
            apart = ((x - focus[0]) ** 2 + (y - focus[1]) ** 2 + (z - focus[2]) ** 2) / 30**2
            gains[column] = gain * (1 + (focus_gain - 1) / (1 + apart * apart))
        for phase in range(len(signals)):
            clean[:] = 0
            for part in range(signals.shape[1]):
                level = signals[phase, part]
                for column in range(width):
                    clean[column] += level * parts[row, part, column]
            real, imaginary = pool[places[row, phase, 0] :], pool[places[row, phase, 1] :]
            out = signal[phase, index, row]
            for column in range(width):
                value = gains[column] * clean[column] + real[column]
                power = value * value + imaginary[column] * imaginary[column]
                out[column] = np.sqrt(power) + np.float32(0.5)
