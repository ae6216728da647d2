"""Enhancement curves and their BI-RADS classes."""
