"""Exams and masks in files that hold whole volumes: NIfTI, Analyze and NRRD."""
