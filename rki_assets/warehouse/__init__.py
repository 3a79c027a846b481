"""`warehouse.duckdb`: what it holds, and how it is opened, upgraded and restored."""
