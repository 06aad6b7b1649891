"""Everything that needs a model or the network. Private: use contam_manifest."""
