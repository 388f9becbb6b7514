"""cma's distribution: a Gaussian for the ordered genes, and categorical ones for the rest.

A sampled point has a column for every free gene. It is unbounded: `fold` maps it into the unit
cube.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.algorithms.base import State
from evoframe.algorithms.categorical import Categorical
from evoframe.algorithms.gaussian import Gaussian, fold, unfold
from evoframe.algorithms.margin import margin_for, with_margin
from evoframe.algorithms.unit_cube import categorical_of, levels_of, places_of
from evoframe.arrays import Floats, Genomes, Mask, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.frozen import replace

MAX_CATEGORIES = 1000
"""With more categories than this, they could not all be tried, so the Gaussian samples the gene."""
MAX_COARSE_LEVELS = 100
"""Integers with more values than this are refined along with the real numbers."""


def unordered(encoding: Encoding) -> Mask:
    """The free genes with a categorical distribution. Two values can always count as ordered."""
    levels = levels_of(encoding)
    return categorical_of(encoding) & (levels > 2) & (levels <= MAX_CATEGORIES)


def ordered(encoding: Encoding) -> Mask:
    """The free genes that the Gaussian spans. It needs one, even if that is then overwritten."""
    genes = ~unordered(encoding)
    genes[0] |= not genes.any()
    return genes


def coarse(encoding: Encoding) -> Mask:
    """The discrete genes that are fixed once they have settled, while the others are refined."""
    levels = levels_of(encoding)
    return unordered(encoding) | ((levels > 0) & (levels <= MAX_COARSE_LEVELS))


def is_mixed(encoding: Encoding) -> bool:
    """Whether some of the free genes are coarse, but not all."""
    has_levels = bool(np.count_nonzero(encoding.levels))
    return has_levels and 0 < int(coarse(encoding).sum()) < encoding.dimension


def even_chances(encoding: Encoding) -> Categorical | None:
    """Uniform distributions for the unordered genes, or None if there are none."""
    levels, genes = levels_of(encoding), unordered(encoding)
    return Categorical.uniform(levels[genes], margin_for(levels)) if genes.any() else None


@dataclass(frozen=True, kw_only=True)
class MixedState(State):
    gaussian: Gaussian
    categorical: Categorical | None = None
    held: Floats | None = None
    """A point whose coarse genes all samples share. The Gaussian then spans only the others."""

    def genes(self, encoding: Encoding) -> Mask | slice:
        """The columns that the Gaussian spans."""
        if self.held is not None:
            return ~coarse(encoding)
        return ordered(encoding) if self.categorical else slice(None)

    def completed(self, points: Floats, encoding: Encoding, rng: Rng | None) -> Floats:
        """Add the other genes to the Gaussian's points: sampled, or without `rng` the modes."""
        if self.held is None and not self.categorical:
            return points
        whole = np.empty((len(points), encoding.dimension))
        whole[:] = 0 if self.held is None else self.held
        whole[:, self.genes(encoding)] = points
        if categorical := self.categorical:
            places = categorical.sample(len(points), rng) if rng else categorical.mode
            whole[:, unordered(encoding)] = unfold(places)
        return whole

    def centre(self, encoding: Encoding) -> Floats:
        """The most likely point, as one row."""
        return self.completed(self.gaussian.mean[None], encoding, None)

    def spanned(self, points: Floats, encoding: Encoding) -> Floats:
        return points[:, self.genes(encoding)]

    def holding(self, genome: Genomes, encoding: Encoding, size: int) -> Self:
        """Fix the coarse genes at the genome's values, and condition the Gaussian on them."""
        gaussian = self.gaussian.given(coarse(encoding)[self.genes(encoding)], size)
        held = unfold(places_of(genome, encoding)[0])
        return replace(self, gaussian=gaussian, categorical=None, held=held)

    def told(self, ranked: Genomes, points: Floats, encoding: Encoding) -> Self:
        """Update the margin and the categorical distributions, after the Gaussian's own update."""
        if not np.count_nonzero(encoding.levels):
            return self
        levels, gaussian, categorical = levels_of(encoding), self.gaussian, self.categorical
        if (own := levels[self.genes(encoding)]).any():
            example = self.spanned(places_of(ranked[:1], encoding), encoding)[0]
            gaussian = with_margin(gaussian, own, example, margin_for(levels))
        if categorical:
            categorical = categorical.told(fold(points[:, unordered(encoding)]))
        return replace(self, gaussian=gaussian, categorical=categorical)

    def moved_to(self, genome: Genomes, encoding: Encoding, weight: float = 0.5) -> Self:
        """Centre it on the genome, and give its choices `weight` more probability."""
        place, categorical = places_of(genome, encoding), self.categorical
        if categorical:
            categorical = categorical.towards(place[:, unordered(encoding)], np.array([weight]))
        gaussian = replace(self.gaussian, mean=unfold(self.spanned(place, encoding)[0]))
        held = None if self.held is None else unfold(place[0])
        return replace(self, gaussian=gaussian, categorical=categorical, held=held)
