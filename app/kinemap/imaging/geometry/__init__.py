"""Voxel grids, slice planes and shapes, in patient millimetres (LPS)."""
