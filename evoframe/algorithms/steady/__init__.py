"""The forms of ega and cma that do not wait for a generation: `begin`, `ask` and `tell`."""
