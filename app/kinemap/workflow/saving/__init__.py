"""Saving a case as a workspace, and restoring it."""
