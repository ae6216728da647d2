"""QPainter functions, shared by the screen, files and reports."""

from kinemap.system_libraries import check_drawing_libraries

check_drawing_libraries()
