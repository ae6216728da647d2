"""A cohort: every exam below a folder, analysed into one table."""
