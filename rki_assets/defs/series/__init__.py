"""The series' assets."""
