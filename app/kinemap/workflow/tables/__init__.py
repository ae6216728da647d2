"""From a table to its projection, accuracy, lattice and files."""
