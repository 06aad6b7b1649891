"""Records, their canonical form and their pins."""
