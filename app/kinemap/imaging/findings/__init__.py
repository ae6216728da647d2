"""Findings and outlines: the areas that stand out from an exam's own background enhancement."""
