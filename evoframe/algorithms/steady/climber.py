"""One hill climber as data, for a search that does not wait for scores.

Each trial carries the candidate that it was made from. If the climber has moved on when the score
comes, a gain is not lost: it is merged with the other gains, and they are tried together.
"""

from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.arrays import Floats, Genomes, Ints, Mask
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.operators.climbing import changed_at
from evoframe.operators.linkage import draw_linkage, with_donations

NUMBER, IS_MERGED, VIOLATION, COST, ORIGIN = range(5)
"""A trial's traits. The last three are the score, and from there on the genes, that it began at."""
MERGE_EVERY = 4
"""Late gains are gathered for this many trials before they are tried together."""


@dataclass(frozen=True)
class Climber:
    number: int
    at: Population
    order: Ints
    """The genes, in the order in which they are changed."""
    untried: int
    """How many more single changes may fail before it is at a local optimum."""
    trials: int = 0
    merged: Genomes | None = None
    """Where it would be with all the gains that came late."""
    merge_due: int | None = None
    """The trial from which `merged` is to be tried."""
    linked: Ints | None = None
    groups: Mask | None = None
    """The groups of the `linked` genes that it has yet to take from a donor."""
    waited: int = 0
    """How many trials it has been asked for in vain."""

    @classmethod
    def starting(cls, number: int, at: Population, search: Search) -> "Climber":
        encoding = search.encoding
        return cls(number, at, search.rng.permutation(encoding.free_genes), encoding.neighbours)

    @classmethod
    def at_random(cls, number: int, search: Search) -> "Climber":
        """One whose first trial is its start."""
        genome, unscored = search.encoding.sample(1, search.rng), np.full(1, np.inf)
        climber = cls.starting(number, Population(genome, unscored, unscored), search)
        return replace(climber, untried=0, merged=genome, merge_due=0)

    def mixing(self, donors: Genomes, search: Search) -> "Climber":
        linked, groups = draw_linkage(self.at.genomes, donors, search.rng)
        return replace(self, linked=linked, groups=groups, waited=0)

    @property
    def is_mixing(self) -> bool:
        return self.groups is not None and len(self.groups) > 0

    @property
    def is_idle(self) -> bool:
        return not (self.untried or self.is_mixing or self.merge_due is not None)

    def ask(self, count: int, donors: Genomes, search: Search) -> tuple["Climber", Brood]:
        """Up to `count` trials of one kind: the merged gains, donors' genes, or single changes."""
        encoding, rng, here = search.encoding, search.rng, self.at.genomes
        now = self.trials if self.untried or self.is_mixing else np.inf
        if self.merged is not None and self.merge_due is not None and self.merge_due <= now:
            return replace(self, merge_due=None), self.trying(self.merged, is_merged=True)
        if self.linked is not None and self.groups is not None and self.is_mixing:
            groups, later = self.groups[:count], self.groups[count:]
            moved = with_donations(here, donors, self.linked, groups, encoding, rng)
            return replace(self, groups=later, trials=self.trials + len(groups)), self.trying(moved)
        count = min(count, self.untried)
        genes = self.order[(self.trials + np.arange(count)) % len(self.order)]
        climber = replace(self, trials=self.trials + count, untried=self.untried - count, waited=0)
        return climber, self.trying(changed_at(here, genes, encoding, rng))

    def trying(self, genomes: Genomes, is_merged: bool = False) -> Brood:
        traits = np.concatenate(((self.number, is_merged, *self.at.key()), self.at.genomes[0]))
        return Brood(genomes, traits[None].repeat(len(genomes), axis=0))

    def tell(self, trial: Population, traits: Floats, search: Search) -> "Climber":
        origin, here = traits[ORIGIN:], self.at.genomes
        if not has_gained(trial, traits):
            if traits[IS_MERGED]:
                return replace(self, merged=None, merge_due=None)
            is_level = trial.key() == self.at.key() and (origin == here).all()
            return replace(self, at=trial) if is_level else self
        climber = self.moved_to(trial, search) if trial.key() <= self.at.key() else self
        earlier = here if self.merged is None else self.merged
        merged = np.where(trial.genomes != origin, trial.genomes, earlier)
        if (merged == climber.at.genomes).all() or not search.encoding.is_valid(merged)[0]:
            return replace(climber, merged=None, merge_due=None)
        if (merged == earlier).all():
            return climber
        due = self.merge_due or self.trials + MERGE_EVERY
        return replace(climber, merged=merged, merge_due=due)

    def moved_to(self, better: Population, search: Search) -> "Climber":
        """Once a climb from a random start has come to mixing, it tries no more single changes."""
        sweeps = self.groups is None or self.number == 0
        return replace(self, at=better, untried=search.encoding.neighbours * sweeps)


def has_gained(trial: Population, traits: Floats) -> bool:
    return trial.key() < (traits.item(VIOLATION), traits.item(COST))
