"""The engine's own columns in the history."""

from evoframe.algorithms import Search
from evoframe.arrays import Floats
from evoframe.core.population import Population
from evoframe.evaluations.front import front_size
from evoframe.evaluations.progress import Progress
from evoframe.evaluations.table import fitness_columns, fitness_of
from evoframe.lazy import kernels

DIVERSITY_SAMPLE = 8


def history_row(
    progress: Progress, evaluations_before: int, current: Population, search: Search, signs: Floats
) -> dict[str, float]:
    least, mean, greatest, spread = kernels.summarise(current.cost.copy(), current.violation.copy())
    if signs[0] < 0:
        least, mean, greatest = -greatest, -mean, -least
    sample = current.genomes[:: max(len(current) // DIVERSITY_SAMPLE, 1)]
    return {
        "gen": progress.generation,
        "nevals": progress.evaluations - evaluations_before,
        "evaluations": progress.evaluations,
        **_bests(progress, search.size, signs),
        "min": least,
        "avg": mean,
        "max": greatest,
        "std": spread,
        "diversity": search.encoding.diversity(sample),
    }


def _bests(progress: Progress, size: int, signs: Floats) -> dict[str, float]:
    if progress.front is None:
        return {"best": fitness_of(progress.best, signs)}
    values = fitness_columns(progress.front.trade_offs, signs)
    bests = (signs * (signs * values).min(axis=0)).tolist()
    later = {f"best_{number}": best for number, best in enumerate(bests[1:], 2)}
    return {"best": bests[0], **later, "front": min(len(values), front_size(size))}
