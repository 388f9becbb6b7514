"""The compiled loops. Slow to import: import them late.

Points are C-ordered float64 rows, and labels int64. Every distance is taken from differences,
never from dot products, which lose all precision far from the origin.
"""

from evoframe_cluster.kernels.breeding import all_means, kmeans_plus_plus, reassign, relocate
from evoframe_cluster.kernels.geometry import assign, means, sums_of_squares
from evoframe_cluster.kernels.kmeans import hartigan
from evoframe_cluster.kernels.silhouette import widths

__all__ = [
    "all_means",
    "assign",
    "hartigan",
    "kmeans_plus_plus",
    "means",
    "reassign",
    "relocate",
    "sums_of_squares",
    "widths",
]
