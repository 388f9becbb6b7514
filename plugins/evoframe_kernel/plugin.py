"""The entry point: what this package offers to evoframe."""
