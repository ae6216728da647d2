"""The anatomy of a breast exam. `segmentation` runs the steps in order; `labels` is the result."""
