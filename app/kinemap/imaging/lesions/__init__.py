"""Lesions: finding, growing, correcting and measuring them."""
