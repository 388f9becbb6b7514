"""The compiled loops behind the operators and the engine. Import it as `evoframe.lazy.kernels`.

Genomes come in as bytes or words where they can, so that one compilation serves every encoding.
The loops index with unsigned numbers and take no slices: numba then vectorises them, and spends
nothing on negative indices or reference counts. They write into arrays that they are given, since
returning one is slow to call and to compile.
"""

from evoframe.kernels.basics import as_words, seed_from, widen
from evoframe.kernels.climbing import merge_changes, write_rises
from evoframe.kernels.crossing import draw_arcs, fill_rings, match_rings, swap_arcs, swap_at_random
from evoframe.kernels.gaussian import (
    MIN_VARIANCE,
    adapt,
    colour,
    factorise,
    fold_into_range,
    orthogonalise,
    whiten,
)
from evoframe.kernels.mutating import (
    drift,
    flip,
    mutation_sites,
    redraw,
    relabel,
    shift_numbers,
    step_numbers,
)
from evoframe.kernels.numbers import mean_distance, scale_to_bounds
from evoframe.kernels.ordering import rearrange
from evoframe.kernels.statistics import summarise
from evoframe.kernels.table import (
    first_equal,
    gather_scores,
    insert_rows,
    look_up,
    move_slots,
    pack_bits,
)

__all__ = [
    "MIN_VARIANCE",
    "adapt",
    "as_words",
    "colour",
    "draw_arcs",
    "drift",
    "factorise",
    "fill_rings",
    "first_equal",
    "flip",
    "fold_into_range",
    "gather_scores",
    "insert_rows",
    "look_up",
    "match_rings",
    "mean_distance",
    "merge_changes",
    "move_slots",
    "mutation_sites",
    "orthogonalise",
    "pack_bits",
    "rearrange",
    "redraw",
    "relabel",
    "scale_to_bounds",
    "seed_from",
    "shift_numbers",
    "step_numbers",
    "summarise",
    "swap_arcs",
    "swap_at_random",
    "whiten",
    "widen",
    "write_rises",
]
