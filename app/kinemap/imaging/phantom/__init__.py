"""A synthetic DCE-MRI exam with known truth."""
