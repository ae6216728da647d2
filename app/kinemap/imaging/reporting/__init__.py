"""The record from which each form of a report is made."""
