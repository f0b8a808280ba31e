"""Times many kinds of job, and ranks them by their distance from the ceiling that applies."""
