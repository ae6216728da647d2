"""Analysing every exam below a folder into one table."""
