"""Drawing of projections as scatter plots."""
