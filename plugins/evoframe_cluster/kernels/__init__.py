"""The compiled loops. Slow to import: import them late.

Points are C-ordered float64 rows, and labels int64. Every distance is taken from differences,
never from dot products, which lose all their digits far from the origin.
"""

from evoframe_cluster.kernels.breeding import all_means, blend, kmeans_plus_plus, relocate
from evoframe_cluster.kernels.geometry import assign, means, sums_of_squares
from evoframe_cluster.kernels.kmeans import settle
from evoframe_cluster.kernels.silhouette import widths

__all__ = [
    "all_means",
    "assign",
    "blend",
    "kmeans_plus_plus",
    "means",
    "relocate",
    "settle",
    "sums_of_squares",
    "widths",
]
