"""Segmentation of the breasts and the chest, and anatomical landmarks."""
