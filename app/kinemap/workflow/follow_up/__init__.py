"""Comparison of a case with a prior exam."""
