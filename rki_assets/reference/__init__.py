"""Regions, population and boundaries, from the figures that the package carries."""
