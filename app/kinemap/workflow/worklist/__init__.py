"""A list of exams to read one after another, and the preparation of the next one."""
