"""What the window shows, its undo history and its background jobs."""
