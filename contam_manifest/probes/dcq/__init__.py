"""The Data Contamination Quiz."""
