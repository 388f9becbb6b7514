"""The compiled arithmetic of networks. It loads numba, which is slow: import it late.

numba renews a kernel's cache only when the kernel's own file changes. After editing one of these
files, delete the `__pycache__` beside it.
"""
