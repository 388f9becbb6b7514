"""The compiled loops behind the operators and the engine. Import it as `evoframe.lazy.kernels`.

Genomes come in as rows of bytes where they can, so that one compilation serves every encoding.
The loops index with unsigned numbers and take no slices: numba then vectorises them, and spends
nothing on negative indices or reference counts.
"""

from evoframe.kernels.basics import as_bytes, seed_from, widen
from evoframe.kernels.climbing import merge_changes
from evoframe.kernels.copies import as_words, first_equal
from evoframe.kernels.crossing import draw_arcs, fill_rings, match_rings, swap_arcs, toss_genes
from evoframe.kernels.gaussian import fold_into_range, orthogonalise
from evoframe.kernels.mutating import (
    drift,
    flip,
    mutation_sites,
    relabel,
    shift_numbers,
    step_numbers,
)
from evoframe.kernels.ordering import rearrange
from evoframe.kernels.statistics import summarise
from evoframe.kernels.table import fold_bits, gather_scores, insert_rows, look_up, move_slots

__all__ = [
    "as_bytes",
    "as_words",
    "draw_arcs",
    "drift",
    "fill_rings",
    "first_equal",
    "flip",
    "fold_bits",
    "fold_into_range",
    "gather_scores",
    "insert_rows",
    "look_up",
    "match_rings",
    "merge_changes",
    "move_slots",
    "mutation_sites",
    "orthogonalise",
    "rearrange",
    "relabel",
    "seed_from",
    "shift_numbers",
    "step_numbers",
    "summarise",
    "swap_arcs",
    "toss_genes",
    "widen",
]
