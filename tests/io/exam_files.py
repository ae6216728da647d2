"""One small asymmetric exam, and the ways in which scanners and programs would store it."""

from dataclasses import dataclass, replace
from itertools import count

import nibabel
import nrrd
import numpy as np
import pytest
from pydicom import Dataset, uid

from kinemap.errors import InputError
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom_export.mr_images import save_image
from kinemap.io.exams.opening import read_exam
from kinemap.progress import finish

STARTS_S = (0, 200, 290, 380)
TIMES_S = (-155, 45, 135, 225)
EVEN_TIMES_S = (-45, 45, 135, 225)
TEN_AM_S = 36000
STUDY = "1.2.3.4"
_uids = (f"1.2.3.9.{number}" for number in count(1))


@dataclass(frozen=True)
class Volumes:
    """`signal` (t, z, y, x) and the affine from (z, y, x, 1) to LPS."""

    signal: np.ndarray
    affine: np.ndarray

    @property
    def grid(self):
        return Grid(self.signal.shape[1:], self.affine)

    def flipped(self, *axes):
        signal, affine = self.signal, self.affine.copy()
        for axis in axes:
            affine[:3, 3] += affine[:3, axis] * (signal.shape[axis + 1] - 1)
            affine[:3, axis] *= -1
            signal = np.flip(signal, axis + 1)
        return Volumes(signal, affine)

    def swapped(self):
        return Volumes(self.signal.swapaxes(2, 3), self.affine[:, [0, 2, 1, 3]])

    def phases(self, *numbers):
        return replace(self, signal=self.signal[list(numbers)])

    def moved(self, *shift_mm):
        affine = self.affine.copy()
        affine[:3, 3] += shift_mm
        return replace(self, affine=affine)


def phantom(plane="axial", tilt_deg=0.0, shape=(5, 8, 10), gains=(1, 3, 2.7, 2.5)):
    """No two slices or phases are alike, and one corner enhances."""
    rng = np.random.default_rng(1)
    signal = rng.integers(190, 210, (len(gains), *shape)).astype(float)
    signal[:, :3, 1:4, 2:6] *= np.reshape(gains, (-1, 1, 1, 1))
    cos, sin = np.cos(np.radians(tilt_deg)), np.sin(np.radians(tilt_deg))
    about_z = np.array([[cos, -sin, 0, 0], [sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    about_x = np.array([[1, 0, 0, 0], [0, cos, -sin, 0], [0, sin, cos, 0], [0, 0, 0, 1]])
    grid = Grid.regular(shape, (2.5, 0.8, 1.1), plane, (30, -40, 12))
    return Volumes(signal.astype(np.uint16), about_z @ about_x @ grid.affine)


def fast_gains(frames, arrival):
    after = np.maximum(np.arange(frames) - arrival + 1, 0)
    return 1 + 2 * (1 - np.exp(-after / 2))


TRUTH = phantom()


def opened(*paths, **options):
    return finish(read_exam(paths, **options))


def refusal(*paths, kind=InputError, **options):
    with pytest.raises(kind) as caught:
        opened(*paths, **options)
    return caught.value


def assert_exam(exam, truth=TRUTH, times_s=TIMES_S, tolerance=0.0):
    assert exam.signal.shape == truth.signal.shape
    assert exam.signal.flags.c_contiguous
    assert exam.signal.dtype in (np.uint16, np.int16, np.float32)
    np.testing.assert_allclose(exam.signal, truth.signal, rtol=0, atol=tolerance)
    np.testing.assert_allclose(exam.grid.affine, truth.affine, atol=1e-3)
    assert exam.grid.oriented
    assert exam.times_s == (None if times_s is None else pytest.approx(times_s, abs=0.01))


def hhmmss(seconds):
    minutes, seconds = divmod(seconds % 86400, 60)
    return f"{minutes // 60:02.0f}{minutes % 60:02.0f}{seconds:06.3f}"


def decimals(values):
    return [f"{value:.6f}" for value in values]


def dataset(**attributes):
    """Attributes set to None are left out."""
    result = Dataset()
    for name, value in attributes.items():
        if value is not None:
            setattr(result, name, value)
    return result


def images(volumes=TRUTH, starts_s=STARTS_S, series=3, **attributes):
    """Classic images by phase, then slice. Any attribute may be a function of (phase, slice).

    `series` is one number, or one for each phase.
    """
    phases, slices, rows, columns = volumes.signal.shape
    numbers = np.broadcast_to(series, phases).tolist()
    series_uids = {number: next(_uids) for number in numbers}
    axes = volumes.affine[:3, :3].T
    spacing = np.linalg.norm(axes, axis=1)
    result = []
    for t, z in np.ndindex(phases, slices):
        own = {
            "SOPClassUID": uid.MRImageStorage,
            "SOPInstanceUID": next(_uids),
            "ImageType": ["ORIGINAL", "PRIMARY", "M", "ND"],
            "Modality": "MR",
            "PatientName": "Phantom^One",
            "PatientID": "P1",
            "StudyInstanceUID": STUDY,
            "StudyDate": "20240305",
            "FrameOfReferenceUID": "1.2.3.5",
            "SeriesInstanceUID": series_uids[numbers[t]],
            "SeriesNumber": numbers[t],
            "SeriesDescription": "t1 dyn",
            "InstanceNumber": (t - numbers.index(numbers[t])) * slices + z + 1,
            "AcquisitionTime": starts_s and hhmmss(TEN_AM_S + starts_s[t]),
            "ScanningSequence": "GR",
            "RepetitionTime": 4.5,
            "EchoTime": 1.6,
            "FlipAngle": 10,
            "ImagePositionPatient": decimals(volumes.affine[:3, 3] + z * axes[0]),
            "ImageOrientationPatient": decimals([*axes[2] / spacing[2], *axes[1] / spacing[1]]),
            "PixelSpacing": decimals(spacing[1:]),
            "SliceThickness": decimals(spacing[:1]),
            "Rows": rows,
            "Columns": columns,
            "SamplesPerPixel": 1,
            "PhotometricInterpretation": "MONOCHROME2",
            "BitsAllocated": 16,
            "BitsStored": 16,
            "HighBit": 15,
            "PixelRepresentation": int(volumes.signal.dtype.kind == "i"),
        }
        own |= {name: v(t, z) if callable(v) else v for name, v in attributes.items()}
        image = dataset(**own)
        image.add_new("PixelData", "OW", volumes.signal[t, z].tobytes())
        result.append(image)
    return result


def add_private(image, group, creator, element, vr, value):
    image.private_block(group, creator, create=True).add_new(element, vr, value)


def enhanced(frames, per_frame=lambda image: {}):
    """Classic images as one enhanced file. `per_frame` adds to a frame's Frame Content."""
    first = frames[0]
    moved = (
        "ImagePositionPatient ImageOrientationPatient PixelSpacing SliceThickness RepetitionTime "
        "EchoTime FlipAngle AcquisitionTime TemporalPositionIdentifier RescaleSlope "
        "RescaleIntercept PixelData"
    )
    kept = (item for item in first if item.keyword not in moved.split() and not item.is_private)
    result = dataset(**{item.keyword: item.value for item in kept})
    result.SOPClassUID, result.NumberOfFrames = uid.EnhancedMRImageStorage, len(frames)
    measures = dataset(PixelSpacing=first.PixelSpacing, SliceThickness=first.SliceThickness)
    timing = dataset(RepetitionTime=first.RepetitionTime, FlipAngle=first.FlipAngle)
    plane = dataset(ImageOrientationPatient=first.ImageOrientationPatient)
    result.SharedFunctionalGroupsSequence = [
        dataset(
            PixelMeasuresSequence=[measures],
            PlaneOrientationSequence=[plane],
            MRTimingAndRelatedParametersSequence=[timing],
        )
    ]

    def groups(image):
        content = {
            "FrameAcquisitionDateTime": (
                "AcquisitionTime" in image and f"20240305{image.AcquisitionTime}"
            )
            or None,
            "TemporalPositionIndex": image.get("TemporalPositionIdentifier"),
        }
        scale = {name: image.get(name) for name in ("RescaleSlope", "RescaleIntercept")}
        own = dataset(
            FrameContentSequence=[dataset(**content | per_frame(image))],
            PlanePositionSequence=[dataset(ImagePositionPatient=image.ImagePositionPatient)],
            MREchoSequence=[dataset(EffectiveEchoTime=float(image.EchoTime))],
            MRImageFrameTypeSequence=[dataset(FrameType=image.ImageType)],
            PixelValueTransformationSequence=[dataset(**scale)],
        )
        if 0x2005100E in image:
            # Philips repeats the position there, half a voxel off.
            item = dataset(ImagePositionPatient=[0.5, 0.5, 0.5])
            add_private(
                item, 0x2005, "Philips MR Imaging DD 001", 0x0E, "FL", image[0x2005100E].value
            )
            for number in range(2, 6):
                own.add_new(0x2005000F + number, "LO", f"Philips MR Imaging DD 00{number}")
            own.add_new(0x2005140F, "SQ", [item])
        return own

    result.PerFrameFunctionalGroupsSequence = [groups(image) for image in frames]
    result.add_new("PixelData", "OW", b"".join(image.PixelData for image in frames))
    return result


def save(datasets, folder, syntax=uid.ExplicitVRLittleEndian, suffix=""):
    """Under names that follow no order. The paths are in the order of `datasets`."""
    start = len(list(folder.iterdir())) if folder.exists() else 0
    names = start + np.random.default_rng(start).permutation(len(datasets))
    paths = [folder / f"IM{name}{suffix}" for name in names]
    for image, path in zip(datasets, paths, strict=True):
        save_image(image, path, syntax)
    return paths


def cut(path, keep):
    """`keep` counts bytes from the start or, if negative, from the end."""
    path.write_bytes(path.read_bytes()[:keep])


def ras_affine(volumes):
    return np.diag([-1, -1, 1, 1]) @ volumes.affine[:, [2, 1, 0, 3]]


def save_nifti(path, volumes=TRUTH, step=90.0, unit="sec", kind=nibabel.Nifti1Image):
    """A single phase is saved in 3-D."""
    several = len(volumes.signal) > 1
    image = kind((volumes.signal if several else volumes.signal[0]).T, ras_affine(volumes))
    image.header.set_xyzt_units("mm", unit)
    image.header["pixdim"][4] = step
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(image, path)
    return path


def save_nrrd(path, volumes=TRUTH, starts_s=STARTS_S, time_first=True, space="LPS", **fields):
    """As 3D Slicer does: time is the fastest axis. A single phase is saved in 3-D."""
    affine = ras_affine(volumes) if space == "RAS" else volumes.affine[:, [2, 1, 0, 3]]
    directions, kinds, data = affine[:3, :3].T.tolist(), ["domain"] * 3, volumes.signal[0].T
    if len(volumes.signal) > 1:
        at = 0 if time_first else 3
        data = np.moveaxis(volumes.signal.T, 3, at)
        directions.insert(at, [np.nan] * 3)
        kinds.insert(at, "list")
        if starts_s:
            fields = {"MultiVolume.FrameLabels": ",".join(str(1000 * s) for s in starts_s)} | fields
    names = {"LPS": "left-posterior-superior", "RAS": "right-anterior-superior"}
    header = {"space": names[space], "space directions": np.array(directions), "kinds": kinds}
    path.parent.mkdir(parents=True, exist_ok=True)
    nrrd.write(str(path), data, header | {"space origin": affine[:3, 3]} | fields)
    return path


def save_each(folder, name, saver=save_nifti, volumes=TRUTH):
    """A file per phase; `name` has a place for its number, from 1."""
    phases = range(len(volumes.signal))
    return [saver(folder / name.format(t + 1), volumes.phases(t)) for t in phases]
