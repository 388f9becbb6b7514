"""Wrapping DEAP's crossovers and mutations, so that they apply to whole populations."""

import inspect
from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Genomes, Rng
from evoframe.deap.bridged import Bridged
from evoframe.deap.trees import with_bridged_trees
from evoframe.encodings import (
    Bits,
    Encoding,
    FixedPoint,
    Integers,
    ListOf,
    OneOf,
    Permutation,
    Reals,
    Record,
    Shares,
    Subset,
    Tree,
)
from evoframe.encodings.categories import Categories
from evoframe.encodings.nesting import crossover_of
from evoframe.operators import Mate, Mutate, mutate_genes


class Gene(Enum):
    BIT = "bits"
    NUMBER = "numbers"
    CATEGORY = "categories"
    POSITION = "a permutation"


UNORDERED = Gene.BIT, Gene.NUMBER, Gene.CATEGORY
WORKS_ON = {
    "cxOnePoint": UNORDERED,
    "cxTwoPoint": UNORDERED,
    "cxTwoPoints": UNORDERED,
    "cxUniform": UNORDERED,
    "cxOrdered": (Gene.POSITION,),
    "cxPartialyMatched": (Gene.POSITION,),
    "cxUniformPartialyMatched": (Gene.POSITION,),
    "cxBlend": (Gene.NUMBER,),
    "cxSimulatedBinary": (Gene.NUMBER,),
    "cxSimulatedBinaryBounded": (Gene.NUMBER,),
    "mutGaussian": (Gene.NUMBER,),
    "mutPolynomialBounded": (Gene.NUMBER,),
    "mutFlipBit": (Gene.BIT,),
    "mutUniformInt": UNORDERED,
}
MOVES_GENES = "mutShuffleIndexes", "mutInversion"


def crossover(operator: Callable[..., Any], **settings: Any) -> Mate:
    """Wrap a DEAP crossover, for use as `mate` in a run's toolbox.

    Parameters
    ----------
    operator : callable
        One of DEAP's crossovers, or your own `operator(ind1, ind2)`, which returns both children.
    **settings
        The operator's keyword arguments. They may also be given to `Toolbox.register`.

    Returns
    -------
    callable
        An operator that crosses all the pairs of parents of a generation.

    Examples
    --------
    >>> from deap import tools
    >>> toolbox = {"mate": ef.deap.crossover(tools.cxTwoPoint)}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    bridged = Bridged("crossover", operator, settings)

    def mate(
        mothers: Genomes,
        fathers: Genomes,
        rates: Floats,
        *,
        encoding: Encoding,
        rng: Rng,
        **extra: Any,
    ) -> Genomes:
        if trees := with_bridged_trees(encoding, bridged, extra):
            return crossover_of(trees)(mothers, fathers, rates, encoding=trees, rng=rng)
        keywords = _keywords(bridged, extra, 2, encoding)
        # Lists, because DEAP's swaps of slices lose genes on arrays.
        daughters, sons = mothers.tolist(), fathers.tolist()
        crossing = rng.random(len(rates)) < rates
        with bridged.seeded(rng):
            for pair in np.flatnonzero(crossing):
                parents = daughters[pair], sons[pair]
                daughters[pair], sons[pair] = _vary(bridged, parents, keywords)
        return _genomes(bridged, daughters + sons, encoding)

    mate.__qualname__ = f"crossover({bridged.name})"
    return mate


def mutation(operator: Callable[..., Any], **settings: Any) -> Mutate:
    """Wrap a DEAP mutation, for use as `mutate` in a run's toolbox.

    Parameters
    ----------
    operator : callable
        One of DEAP's mutations, or your own `operator(individual)`, which returns a 1-tuple.
    **settings
        The operator's keyword arguments. They may also be given to `Toolbox.register`. If it
        needs an `indpb` and you give none, it gets each child's self-adaptive mutation rate.

    Returns
    -------
    callable
        An operator that mutates all the offspring of a generation.

    Examples
    --------
    >>> from deap import tools
    >>> toolbox = {"mutate": ef.deap.mutation(tools.mutFlipBit)}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    bridged = Bridged("mutation", operator, settings)
    indpb = inspect.signature(operator).parameters.get("indpb")
    needs_rate = indpb is not None and indpb.default is indpb.empty and "indpb" not in settings

    def mutate(
        genomes: Genomes, rates: Floats, *, encoding: Encoding, rng: Rng, **extra: Any
    ) -> Genomes:
        if trees := with_bridged_trees(encoding, bridged, extra):
            return mutate_genes(genomes, rates, encoding=trees, rng=rng)
        adapted = needs_rate and "indpb" not in extra
        keywords = _keywords(bridged, extra | ({"indpb": 0} if adapted else {}), 1, encoding)
        with bridged.seeded(rng):
            mutants = [
                _vary(bridged, (genes,), keywords | ({"indpb": rate} if adapted else {}))[0]
                for genes, rate in zip(genomes.tolist(), rates.tolist(), strict=True)
            ]
        return _genomes(bridged, mutants, encoding)

    mutate.__qualname__ = f"mutation({bridged.name})"
    return mutate


def _keywords(
    bridged: Bridged, extra: dict[str, Any], parents: int, encoding: Encoding
) -> dict[str, Any]:
    if not bridged.deap_name:
        return bridged.keywords(extra, parents)
    _check_compatible(bridged, encoding)
    # DEAP would mistake a NumPy array of bounds for a single bound.
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value
        for name, value in bridged.keywords(extra, parents).items()
    }


def _check_compatible(bridged: Bridged, encoding: Encoding) -> None:
    parts, name = _parts(encoding), type(encoding).__name__
    suited = WORKS_ON.get(bridged.deap_name or "", tuple(Gene))
    for part in parts:
        genes = _gene_kinds(part)
        if not genes.intersection(suited):
            wanted = " or ".join(gene.value for gene in suited)
            within = "" if part is encoding else f"the {type(part).__name__} in "
            raise bridged.usage_error(f"works on {wanted}, and does not suit {within}this {name}")
    if suited == (Gene.POSITION,) and isinstance(encoding, Record):
        raise bridged.usage_error("works on a Permutation, and does not suit a Record")
    if bridged.deap_name in MOVES_GENES and any(
        part != parts[0] or isinstance(part, Permutation) for part in parts[1:]
    ):
        raise bridged.usage_error(f"would move genes between the parts of this {name}")


def _parts(encoding: Encoding) -> list[Encoding]:
    if isinstance(encoding, Record):
        return [inner for part in encoding.parts.values() for inner in _parts(part)]
    return [encoding]


def _gene_kinds(encoding: Encoding) -> set[Gene]:
    """The kinds of gene that it has. A custom encoding allows all: its offspring are checked."""
    if isinstance(encoding, ListOf | OneOf | Subset | Tree):
        return set()
    if isinstance(encoding, Bits):
        return {Gene.BIT}
    if isinstance(encoding, Permutation):
        return {Gene.POSITION}
    if isinstance(encoding, Categories):
        return {Gene.BIT if encoding.codes == 2 else Gene.CATEGORY}
    if isinstance(encoding, Integers):
        low, high = encoding.bounds
        return {Gene.NUMBER, Gene.BIT} if low.min() >= 0 and high.max() <= 1 else {Gene.NUMBER}
    return {Gene.NUMBER} if isinstance(encoding, Reals | FixedPoint | Shares) else set(Gene)


def _vary(bridged: Bridged, parents: tuple[list[Any], ...], keywords: dict[str, Any]) -> Any:
    length = len(parents[0])
    try:
        children = bridged.operator(*parents, **keywords)
    except ValueError:
        if length > 1:
            raise
        return parents  # a single gene has no cut point, and nothing to swap with
    is_sequence = isinstance(children, tuple | list) and len(children) == len(parents)
    if not (is_sequence and all(hasattr(child, "__len__") for child in children)):
        shape = "both children" if len(parents) == 2 else "a tuple of one individual"
        raise bridged.usage_error(f"must return {shape}, as DEAP's do")
    if any(len(child) != length for child in children):
        raise bridged.usage_error("changes a genome's length, which is fixed here")
    return children


def _genomes(bridged: Bridged, children: list[Any], encoding: Encoding) -> Genomes:
    genomes = np.array(children).reshape(len(children), encoding.length)
    if genomes.dtype.kind not in "biuf":
        raise bridged.usage_error("gave genes that are not real numbers. Check its settings")
    return encoding.check(encoding.repair(genomes), f"The {bridged.kind} {bridged.name}")
