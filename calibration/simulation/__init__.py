"""Each verdict rule's error rates and power, on scripted models (docs/simulation.md)."""
