"""Maps and projections of plain (n, d) arrays, with no idea of MRI."""
