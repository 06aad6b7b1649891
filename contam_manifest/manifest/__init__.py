"""The manifest: its fields, its YAML form and its grids."""
