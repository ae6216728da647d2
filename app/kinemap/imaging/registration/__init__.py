"""Measuring and correcting the patient's motion between phases."""

from kinemap.imaging.registration.motion_correction import Correction, correct_motion, correction_of
from kinemap.imaging.registration.motion_estimate import Motion, estimate_motion, largest_motion

__all__ = [
    "Correction",
    "Motion",
    "correct_motion",
    "correction_of",
    "estimate_motion",
    "largest_motion",
]
