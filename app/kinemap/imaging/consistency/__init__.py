"""Checking from the pixels that an exam's phases are one scan, on one scale and in order."""
