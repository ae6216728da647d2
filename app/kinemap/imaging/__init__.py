"""Exams, geometry, regions, curves, mappings, lesions and motion."""
