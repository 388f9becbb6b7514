"""Numba kernels for neural networks. Importing numba is slow, so import these lazily."""
