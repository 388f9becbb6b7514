"""Growing, mutating and crossing trees, with their types kept and their size in check."""

from random import Random

from evoframe.arrays import Rng
from evoframe.encodings.trees.grammar import MOST_HEIGHT, Grammar, Node, Nodes

FIRST_SIZE = 11
"""A random tree has at most about this many nodes."""
NEW_SUBTREE = 5
DRAWS = 16
"""Constants are drawn so many at a time, since seeding the global generators is slow."""
TRIES = 8
JOINING = 0.6
"""The share of the crossovers that keep the mother's subtree too, beside the father's."""


class Breeder:
    """The operators, for one batch of trees."""

    def __init__(self, grammar: Grammar, max_size: int, rng: Rng) -> None:
        self.grammar, self.max_size, self.rng = grammar, max_size, rng
        self.random = Random(int(rng.integers(2**63)))  # quicker for single draws
        self._drawn: dict[int, list[float]] = {code: [] for code in grammar.constants}

    def random_tree(self) -> Nodes:
        return self.grown(0, min(self.random.randint(1, FIRST_SIZE), self.max_size))

    def grown(self, wanted: int, size: float) -> Nodes:
        """A tree of the wanted type: of up to `size` nodes, or of as few as that type can have."""
        grammar, random = self.grammar, self.random
        size = max(size, grammar.least_sizes[wanted])
        codes = [code for code in grammar.inner[wanted] if grammar.least_under[code] <= size]
        # Functions of one argument fit every gap, and so would be far too common.
        if not codes or (size < 3 and grammar.leaves[wanted]):
            return [self._node(random.choice(grammar.leaves[wanted]))]
        code = random.choice(codes)
        if grammar.arities[code] == 1:
            code = random.choice(codes)
        tree, spare = [self._node(code)], int(size - grammar.least_under[code])
        cuts = [0, *sorted(random.randint(0, spare) for _ in grammar.takes[code][1:]), spare]
        for kind, start, end in zip(grammar.takes[code], cuts, cuts[1:], strict=False):
            tree += self.grown(kind, grammar.least_sizes[kind] + end - start)
        return tree

    def mutated(self, tree: Nodes) -> Nodes:
        """With one subtree changed. If nothing else is found, the same tree."""
        mutations = self._regrown, self._relabelled, self._wrapped, self._hoisted, self._nudged
        for mutation in self.random.choices(mutations, k=TRIES):
            start = self.random.randrange(len(tree))
            end = self.grammar.end_of(tree, start)
            new = mutation(tree[start:end], self.grammar.wanted_at(tree, start))
            if new != tree[start:end] and self._fits(mutant := tree[:start] + new + tree[end:]):
                return mutant
        return tree

    def crossed(self, mother: Nodes, father: Nodes) -> Nodes:
        """The mother, with one of the father's subtrees in place of one of hers, or beside it."""
        grammar, random = self.grammar, self.random
        for _ in range(TRIES):
            start, new = self._cut(mother), self._subtree(father, self._cut(father))
            end, wanted = grammar.end_of(mother, start), grammar.wanted_at(mother, start)
            if random.random() < JOINING:
                new = self._under_a_node([mother[start:end], new], wanted) or new
            child = mother[:start] + new + mother[end:]
            is_new = child not in (mother, father)
            if is_new and new[0][0] in grammar.fitting[wanted] and self._fits(child):
                return child
        return mother

    # Mutations. Each takes a subtree and the type wanted there, and gives another subtree.

    def _regrown(self, subtree: Nodes, wanted: int) -> Nodes:
        return self.grown(wanted, self.random.randint(1, NEW_SUBTREE))

    def _relabelled(self, subtree: Nodes, wanted: int) -> Nodes:
        """Another root over the same children."""
        takes = self.grammar.takes
        codes = self.grammar.inner[wanted] if len(subtree) > 1 else self.grammar.leaves[wanted]
        code = self.random.choice([c for c in codes if takes[c] == takes[subtree[0][0]]])
        return [self._node(code), *subtree[1:]]

    def _wrapped(self, subtree: Nodes, wanted: int) -> Nodes:
        return self._under_a_node([subtree], wanted) or subtree

    def _hoisted(self, subtree: Nodes, wanted: int) -> Nodes:
        """One of its own parts."""
        fitting = self.grammar.fitting[wanted]
        starts = [start for start, (code, _) in enumerate(subtree) if start and code in fitting]
        return self._subtree(subtree, self.random.choice(starts)) if starts else subtree

    def _nudged(self, subtree: Nodes, wanted: int) -> Nodes:
        """With a real constant moved, on any scale, within the range that its generator draws."""
        constants, random = self.grammar.constants, self.random
        reals = [code for code in constants if constants[code].is_continuous]
        if not (places := [place for place, (code, _) in enumerate(subtree) if code in reals]):
            return subtree
        place = random.choice(places)
        code, value = subtree[place]
        low, high = min(constants[code].low, value), max(constants[code].high, value)
        value += random.gauss(0, (high - low) * 10 ** (-0.5 - 6 * random.random() ** 2))
        nudged = self.grammar.constant(code, min(max(value, low), high))
        return [*subtree[:place], nudged, *subtree[place + 1 :]]

    def _under_a_node(self, subtrees: list[Nodes], wanted: int) -> Nodes | None:
        """A new node with these among its children, if there is one. Any others are random."""
        grammar, random = self.grammar, self.random
        if not (parents := grammar.parents(wanted, *(tree[0][0] for tree in subtrees))):
            return None
        code, places = random.choice(parents)
        tree, given = [self._node(code)], dict(zip(places, subtrees, strict=True))
        for place, kind in enumerate(grammar.takes[code]):
            tree += given.get(place) or self.grown(kind, random.choice((1, 1, 3)))
        return tree

    def _cut(self, tree: Nodes) -> int:
        """Any node. Half of them are leaves, which carry little, so those are drawn less often."""
        place = self.random.randrange(len(tree))
        return place if self.grammar.arities[tree[place][0]] else self.random.randrange(len(tree))

    def _subtree(self, tree: Nodes, start: int) -> Nodes:
        return tree[start : self.grammar.end_of(tree, start)]

    def _node(self, code: int) -> Node:
        if (drawn := self._drawn.get(code)) is None:
            return code, 0.0
        if not drawn:
            drawn += self.grammar.constants[code].draw(DRAWS, self.rng)
        return self.grammar.constant(code, drawn.pop())

    def _fits(self, tree: Nodes) -> bool:
        size = len(tree)
        return size <= self.max_size and (size <= MOST_HEIGHT or self.grammar.is_tree(tree))
