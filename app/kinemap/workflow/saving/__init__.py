"""Saving a case as a workspace, and restoring it.

Each `saved_*` module holds one subject of the current format: its schema, the conversions from and
to the live classes, and `from_version_1`. `version_1` is the released schema, which never changes.
"""
