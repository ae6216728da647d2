"""What a study measures on each lesion, and how it compares groups of patients."""
