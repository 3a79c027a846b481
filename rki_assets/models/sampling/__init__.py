"""Sample paths of weekly curves, on arrays. docs/outlook.md explains the method."""
