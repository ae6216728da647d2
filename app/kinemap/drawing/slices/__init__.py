"""Drawing of slices and the MIP, with their overlays and marks."""
