"""Image registration: measuring and correcting the patient's motion between phases."""
