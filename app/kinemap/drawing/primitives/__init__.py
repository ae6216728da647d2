"""Text, pens, curves, legends and figure files, on which all other drawing builds."""
