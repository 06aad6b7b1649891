"""The signed bundle: writing it and verifying it."""
