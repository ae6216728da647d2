"""Deterministic projection of high-dimensional rows, and its k-NN accuracy."""
