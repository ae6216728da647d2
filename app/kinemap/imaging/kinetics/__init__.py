"""Enhancement curves, their BI-RADS classes and the colour gate."""
