"""The test of a file's published order."""
