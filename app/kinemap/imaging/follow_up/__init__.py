"""Comparing an exam with a prior one of the same patient."""
