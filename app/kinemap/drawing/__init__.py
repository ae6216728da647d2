"""QPainter functions, shared by the screen, files and reports."""
