"""Whole jobs, shared by the API, the commands and the window."""
