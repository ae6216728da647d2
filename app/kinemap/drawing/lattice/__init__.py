"""Drawing of the lattice and of fingerprints on it."""
