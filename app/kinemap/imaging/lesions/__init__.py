"""Lesions: their outlines as data, corrections by hand, and their measurements."""
