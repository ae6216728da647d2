"""Measuring and correcting the patient's motion between phases."""

from kinemap.imaging.motion.correction import Correction, correct_motion

__all__ = ["Correction", "correct_motion"]
