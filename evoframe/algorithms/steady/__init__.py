"""The scans and climbers that the steady-state forms of cma and ega keep in their states."""
