"""Exams in DICOM files, classic or enhanced."""
