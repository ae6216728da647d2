"""Finding and opening exams, whatever their format."""
