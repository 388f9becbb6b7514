"""DEAP's crossovers and mutations, on whole populations."""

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
    PLACE = "a permutation"


UNORDERED = Gene.BIT, Gene.NUMBER, Gene.CATEGORY
WORKS_ON = {
    "cxOnePoint": UNORDERED,
    "cxTwoPoint": UNORDERED,
    "cxTwoPoints": UNORDERED,
    "cxUniform": UNORDERED,
    "cxOrdered": (Gene.PLACE,),
    "cxPartialyMatched": (Gene.PLACE,),
    "cxUniformPartialyMatched": (Gene.PLACE,),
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
    """Wrap a DEAP crossover for the slot `mate`.

    Parameters
    ----------
    operator : function
        DEAP's, or your own of the same form.
    **settings
        Its keywords. They may also be given to `Toolbox.register`.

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
        **more: Any,
    ) -> Genomes:
        if trees := with_bridged_trees(encoding, bridged, more):
            return crossover_of(trees)(mothers, fathers, rates, encoding=trees, rng=rng)
        keywords = _keywords(bridged, more, 2, encoding)
        # Lists, because DEAP's swaps of slices lose genes on arrays.
        daughters, sons = mothers.tolist(), fathers.tolist()
        crossing = rng.random(len(rates)) < rates
        with bridged.running(rng):
            for pair in np.flatnonzero(crossing):
                parents = daughters[pair], sons[pair]
                daughters[pair], sons[pair] = _vary(bridged, parents, keywords)
        return _genomes(bridged, daughters + sons, encoding)

    mate.__qualname__ = f"crossover({bridged.name})"
    return mate


def mutation(operator: Callable[..., Any], **settings: Any) -> Mutate:
    """Wrap a DEAP mutation for the slot `mutate`. With no `indpb`, it gets the adapted rate.

    Parameters
    ----------
    operator : function
        DEAP's, or your own of the same form.
    **settings
        Its keywords. They may also be given to `Toolbox.register`.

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
        genomes: Genomes, rates: Floats, *, encoding: Encoding, rng: Rng, **more: Any
    ) -> Genomes:
        if trees := with_bridged_trees(encoding, bridged, more):
            return mutate_genes(genomes, rates, encoding=trees, rng=rng)
        adapted = needs_rate and "indpb" not in more
        keywords = _keywords(bridged, more | ({"indpb": 0} if adapted else {}), 1, encoding)
        with bridged.running(rng):
            mutants = [
                _vary(bridged, (genes,), keywords | ({"indpb": rate} if adapted else {}))[0]
                for genes, rate in zip(genomes.tolist(), rates.tolist(), strict=True)
            ]
        return _genomes(bridged, mutants, encoding)

    mutate.__qualname__ = f"mutation({bridged.name})"
    return mutate


def _keywords(
    bridged: Bridged, more: dict[str, Any], parents: int, encoding: Encoding
) -> dict[str, Any]:
    if not bridged.stock:
        return bridged.keywords(more, parents)
    _refuse_mismatch(bridged, encoding)
    # DEAP takes an array of bounds for a single one.
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value
        for name, value in bridged.keywords(more, parents).items()
    }


def _refuse_mismatch(bridged: Bridged, encoding: Encoding) -> None:
    parts, name = _parts(encoding), type(encoding).__name__
    suited = WORKS_ON.get(bridged.stock or "", tuple(Gene))
    for part in parts:
        genes = _genes(part)
        if not genes.intersection(suited):
            wanted = " or ".join(gene.value for gene in suited)
            within = "" if part is encoding else f"the {type(part).__name__} in "
            raise bridged.refusal(f"works on {wanted}, and does not suit {within}this {name}")
    if suited == (Gene.PLACE,) and isinstance(encoding, Record):
        raise bridged.refusal("works on a Permutation, and does not suit a Record")
    if bridged.stock in MOVES_GENES and any(
        part != parts[0] or isinstance(part, Permutation) for part in parts[1:]
    ):
        raise bridged.refusal(f"would move genes between the parts of this {name}")


def _parts(encoding: Encoding) -> list[Encoding]:
    if isinstance(encoding, Record):
        return [inner for part in encoding.parts.values() for inner in _parts(part)]
    return [encoding]


def _genes(encoding: Encoding) -> set[Gene]:
    """What its genes can be taken for. Of a plugin's own encoding, only the children tell."""
    if isinstance(encoding, ListOf | OneOf | Subset | Tree):
        return set()
    if isinstance(encoding, Bits):
        return {Gene.BIT}
    if isinstance(encoding, Permutation):
        return {Gene.PLACE}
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
        return parents  # one gene has no cut, and no other to swap with
    is_sequence = isinstance(children, tuple | list) and len(children) == len(parents)
    if not (is_sequence and all(hasattr(child, "__len__") for child in children)):
        shape = "both children" if len(parents) == 2 else "a tuple of one individual"
        raise bridged.refusal(f"must return {shape}, as DEAP's do")
    if any(len(child) != length for child in children):
        raise bridged.refusal("changes a genome's length, which is fixed here")
    return children


def _genomes(bridged: Bridged, children: list[Any], encoding: Encoding) -> Genomes:
    genomes = np.array(children).reshape(len(children), encoding.length)
    if genomes.dtype.kind not in "biuf":
        raise bridged.refusal("gave genes that are no real numbers. Check its settings")
    return encoding.check(encoding.repair(genomes), f"The {bridged.kind} {bridged.name}")
