"""A study: from a table of exams, masks and outcomes to features on one scale."""

STUDY = "study.kstudy"
"""The result from which the window shows a study."""
