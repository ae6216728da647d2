"""The main window and its frame: menus, notices, status bar and theme."""
