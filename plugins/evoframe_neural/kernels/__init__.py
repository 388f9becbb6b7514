"""The compiled arithmetic of networks. It loads numba, which is slow: import it late."""
