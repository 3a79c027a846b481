"""What `import rki_assets` offers. Reading needs neither Dagster nor the warehouse."""
