"""The widgets that show the state: slices, lattice, curves and scatter plots."""
