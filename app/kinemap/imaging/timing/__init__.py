"""When each phase was acquired, relative to the injection."""
