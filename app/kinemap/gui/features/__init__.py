"""The window's features. Each has an `install` function, which `gui.assembly` calls."""
