"""Widgets, their state and the job thread."""
