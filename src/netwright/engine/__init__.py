"""Numba kernels for networks held as one flat weight vector. Only training imports this package."""
