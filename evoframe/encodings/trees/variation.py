"""Growing, mutating and crossing trees, within their types and their size limit."""

from random import Random

from evoframe.arrays import Rng
from evoframe.encodings.trees.grammar import MAX_HEIGHT, Grammar, Node, Nodes

INITIAL_SIZE = 11
"""A random tree has at most about this many nodes."""
NEW_SUBTREE_SIZE = 5
"""The same for a subtree that a mutation grows."""
CONSTANT_BATCH = 16
"""Constants are drawn in batches, because seeding the global generators is slow."""
MAX_ATTEMPTS = 8
JOIN_PROBABILITY = 0.6
"""The probability that a crossover joins both parents' subtrees under a new node."""


class TreeOperators:
    """The variation operators, set up for one batch of trees."""

    def __init__(self, grammar: Grammar, max_size: int, rng: Rng) -> None:
        self.grammar, self.max_size, self.rng = grammar, max_size, rng
        self.random = Random(int(rng.integers(2**63)))  # faster than NumPy for single draws
        self._drawn: dict[int, list[float]] = {code: [] for code in grammar.constants}

    def random_tree(self) -> Nodes:
        return self.grown(0, min(self.random.randint(1, INITIAL_SIZE), self.max_size))

    def grown(self, wanted: int, size: float) -> Nodes:
        """A random tree of the wanted type with up to `size` nodes, or the type's minimum."""
        grammar, random = self.grammar, self.random
        size = max(size, grammar.min_size_by_type[wanted])
        codes = [code for code in grammar.inner[wanted] if grammar.min_size_by_code[code] <= size]
        # Unary functions fit any leftover size, so they would be far too common. Hence a leaf
        # where only they fit, and a second draw when one comes up.
        if not codes or (size < 3 and grammar.leaves[wanted]):
            return [self._node(random.choice(grammar.leaves[wanted]))]
        code = random.choice(codes)
        if grammar.arities[code] == 1:
            code = random.choice(codes)
        tree, spare = [self._node(code)], int(size - grammar.min_size_by_code[code])
        inner_cuts = sorted(random.randint(0, spare) for _ in grammar.argument_types[code][1:])
        cuts = [0, *inner_cuts, spare]
        for kind, start, end in zip(grammar.argument_types[code], cuts, cuts[1:], strict=False):
            tree += self.grown(kind, grammar.min_size_by_type[kind] + end - start)
        return tree

    def mutated(self, tree: Nodes) -> Nodes:
        """The tree with one subtree mutated, or unchanged if no attempt gives a valid new tree."""
        mutations = (
            self._subtree_mutation,
            self._point_mutation,
            self._insert_mutation,
            self._hoist_mutation,
            self._constant_mutation,
        )
        for mutation in self.random.choices(mutations, k=MAX_ATTEMPTS):
            start = self.random.randrange(len(tree))
            end = self.grammar.end_of(tree, start)
            new = mutation(tree[start:end], self.grammar.wanted_at(tree, start))
            mutant = tree[:start] + new + tree[end:]
            if new != tree[start:end] and self._is_within_limits(mutant):
                return mutant
        return tree

    def crossed(self, mother: Nodes, father: Nodes) -> Nodes:
        """The mother, with a subtree replaced by one of the father's, or joined to it."""
        grammar, random = self.grammar, self.random
        for _ in range(MAX_ATTEMPTS):
            start = self._crossover_point(mother)
            new = self._subtree(father, self._crossover_point(father))
            end, wanted = grammar.end_of(mother, start), grammar.wanted_at(mother, start)
            if random.random() < JOIN_PROBABILITY:
                new = self._with_new_parent([mother[start:end], new], wanted) or new
            child = mother[:start] + new + mother[end:]
            is_new = child not in (mother, father)
            if is_new and new[0][0] in grammar.allowed[wanted] and self._is_within_limits(child):
                return child
        return mother

    # Mutations. Each takes a subtree and the type wanted there, and returns a new subtree.

    def _subtree_mutation(self, subtree: Nodes, wanted: int) -> Nodes:
        return self.grown(wanted, self.random.randint(1, NEW_SUBTREE_SIZE))

    def _point_mutation(self, subtree: Nodes, wanted: int) -> Nodes:
        """Replace the root by a node with the same argument types."""
        types = self.grammar.argument_types
        codes = self.grammar.inner[wanted] if len(subtree) > 1 else self.grammar.leaves[wanted]
        code = self.random.choice([c for c in codes if types[c] == types[subtree[0][0]]])
        return [self._node(code), *subtree[1:]]

    def _insert_mutation(self, subtree: Nodes, wanted: int) -> Nodes:
        """Insert a new node above the subtree."""
        return self._with_new_parent([subtree], wanted) or subtree

    def _hoist_mutation(self, subtree: Nodes, wanted: int) -> Nodes:
        """Replace the subtree by one of its own subtrees."""
        allowed = self.grammar.allowed[wanted]
        starts = [start for start, (code, _) in enumerate(subtree) if start and code in allowed]
        return self._subtree(subtree, self.random.choice(starts)) if starts else subtree

    def _constant_mutation(self, subtree: Nodes, wanted: int) -> Nodes:
        """Add Gaussian noise of a random scale to a real constant, within its sampled range."""
        constants, random = self.grammar.constants, self.random
        reals = [code for code in constants if constants[code].is_continuous]
        positions = [position for position, (code, _) in enumerate(subtree) if code in reals]
        if not positions:
            return subtree
        position = random.choice(positions)
        code, value = subtree[position]
        low, high = min(constants[code].low, value), max(constants[code].high, value)
        value += random.gauss(0, (high - low) * 10 ** (-0.5 - 6 * random.random() ** 2))
        perturbed = self.grammar.constant(code, min(max(value, low), high))
        return [*subtree[:position], perturbed, *subtree[position + 1 :]]

    def _with_new_parent(self, subtrees: list[Nodes], wanted: int) -> Nodes | None:
        """A new node over these subtrees, or None if none fits. Its other children are random."""
        grammar, random = self.grammar, self.random
        if not (parents := grammar.parents(wanted, *(tree[0][0] for tree in subtrees))):
            return None
        code, positions = random.choice(parents)
        tree, given = [self._node(code)], dict(zip(positions, subtrees, strict=True))
        for position, kind in enumerate(grammar.argument_types[code]):
            tree += given.get(position) or self.grown(kind, random.choice((1, 1, 3)))
        return tree

    def _crossover_point(self, tree: Nodes) -> int:
        """A random node's index. Leaves are common and change little, so one is redrawn once."""
        position = self.random.randrange(len(tree))
        is_leaf = not self.grammar.arities[tree[position][0]]
        return self.random.randrange(len(tree)) if is_leaf else position

    def _subtree(self, tree: Nodes, start: int) -> Nodes:
        return tree[start : self.grammar.end_of(tree, start)]

    def _node(self, code: int) -> Node:
        if (drawn := self._drawn.get(code)) is None:
            return code, 0.0
        if not drawn:
            drawn += self.grammar.constants[code].draw(CONSTANT_BATCH, self.rng)
        return self.grammar.constant(code, drawn.pop())

    def _is_within_limits(self, tree: Nodes) -> bool:
        size = len(tree)
        return size <= self.max_size and (size <= MAX_HEIGHT or self.grammar.is_tree(tree))
