"""Atomic writing, and the folders that hold a user's own files."""
