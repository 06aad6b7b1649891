"""Comparing a bundle with what its models say when they are asked again. Nothing here asks one."""
