"""What the readers of all formats share: files, limits, found exams and their assembly."""
