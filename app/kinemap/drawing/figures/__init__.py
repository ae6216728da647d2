"""Whole figures of a case, for files and the PACS."""
