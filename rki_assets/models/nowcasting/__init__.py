"""The nowcast of a series of versions, on arrays. docs/nowcast.md explains the method."""
