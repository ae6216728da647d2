"""A case: an exam with its trained map, labels and selections."""
