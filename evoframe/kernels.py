"""The compiled loops behind the operators and the engine. Import it as `evoframe.lazy.kernels`.

Genomes come in as rows of bytes where they can, so that one compilation serves every encoding.
The loops index with unsigned numbers and take no slices: numba then vectorises them, and spends
nothing on negative indices or reference counts.
"""

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints, Rng
from evoframe.compiled import kernel

U = np.uint64
# Constants of the hash, not a source of chance: equal hashes are checked byte by byte.
_HASH_KEYS = np.random.default_rng(0).integers(2**32, size=1024, dtype=np.uint32) | np.uint32(1)


def as_bytes(genomes: Genomes) -> Array:
    view = np.ascontiguousarray(genomes).view(np.uint8)
    view.setflags(write=False)
    return view


def seed_from(rng: Rng) -> int:
    """A seed for a kernel: handing numba the generator itself costs more than most kernels."""
    return rng.bit_generator.random_raw() >> 2


@kernel()
def _uniform(position: int) -> float:
    """The number in [0, 1) at this position of the SplitMix64 stream."""
    z = U(position) * U(0x9E3779B97F4A7C15)
    z = (z ^ (z >> U(30))) * U(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U(27))) * U(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> U(31))) >> U(11))) * 2.0**-53


@kernel()
def draw_arcs(rates: Floats, length: int, half: bool, seed: int) -> tuple[Ints, Ints]:
    """A start and a length for each pair. The length is 0 for a pair that does not cross."""
    starts, lengths = np.empty(len(rates), np.int64), np.zeros(len(rates), np.int64)
    longest = max(length // 2, 1)
    for pair in range(len(rates)):
        draw = seed + 3 * pair
        starts[pair] = int(_uniform(draw) * length)
        if _uniform(draw + 1) < rates[pair]:
            lengths[pair] = longest if half else 1 + int(_uniform(draw + 2) * longest)
    return starts, lengths


@kernel()
def swap_arcs(mothers: Array, fathers: Array, starts: Ints, lengths: Ints, gene: int) -> Array:
    """The mothers' children, then the fathers', after each pair swaps an arc that may wrap."""
    pairs, width = mothers.shape
    children = np.empty((2 * pairs, width), np.uint8)
    daughters, sons = children[:pairs], children[pairs:]
    for pair in range(pairs):
        start, end = starts[pair] * gene, (starts[pair] + lengths[pair]) * gene
        for i in range(U(width)):
            daughters[pair, i], sons[pair, i] = mothers[pair, i], fathers[pair, i]
        for first, last in (start, min(end, width)), (0, max(end - width, 0)):
            for i in range(U(first), U(last)):
                daughters[pair, i], sons[pair, i] = fathers[pair, i], mothers[pair, i]
    return children


@kernel()
def toss_genes(children: Genomes, pairs: Ints, coins: Array) -> None:
    """In place, the two children of each of these pairs swap the genes whose coin shows 1."""
    for i in range(len(pairs)):
        daughter, son = children[pairs[i]], children[len(children) // 2 + pairs[i]]
        for gene in range(U(len(son))):
            hers, his, swap = daughter[gene], son[gene], coins[i, gene] != 0
            daughter[gene], son[gene] = his if swap else hers, hers if swap else his


@kernel()
def majority(genomes: Genomes) -> Genomes:
    """Each column's value that most rows have, where there is one: Boyer and Moore's vote."""
    leaders: Genomes = genomes[0].copy()
    leads = np.zeros(len(leaders), np.int16)
    for row in range(len(genomes)):
        for gene in range(U(len(leaders))):
            leaders[gene] = genomes[row, gene] if leads[gene] == 0 else leaders[gene]
            leads[gene] += np.int16(1 if genomes[row, gene] == leaders[gene] else -1)
    return leaders


@kernel()
def fill_rings(keepers: Genomes, donors: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    """Each keeper with its arc refilled: the same things, in the order that the donor has them."""
    children, width = keepers.copy(), keepers.shape[1]
    wanted = np.zeros(width, np.bool_)
    for row in range(len(keepers)):
        place = starts[row]
        for i in range(place, place + lengths[row]):
            wanted[keepers[row, i % width]] = True
        for i in range(starts[row], starts[row] + width * (lengths[row] > 0)):
            thing = donors[row, i if i < width else i - width]
            if wanted[thing]:
                children[row, place], wanted[thing] = thing, False
                place = place + 1 if place + 1 < width else 0
    return children


@kernel()
def _missing_link(order: Array, model: Array, start: int, side: int) -> tuple[int, int]:
    """From `start` on, the places of the first two things that are adjacent only in the model."""
    width = len(order)
    places = np.empty(width, np.int64)
    for place in range(width):
        places[order[place]] = place
    for i in range(start, start + width):
        here, there = places[model[i % width]], places[model[(i + side) % width]]
        if 1 < abs(here - there) < width - 1:
            return here, there
    return -1, -1


@kernel()
def rearrange(orders: Genomes, rows: Ints, genes: Ints, seed: int) -> None:
    """Between each gene and another place: a reversal, an insertion or a swap, 3 to 2 to 1.

    Half of the moves instead bring together two things that are adjacent in another row.
    """
    width = orders.shape[1]
    for i in range(len(rows) * (width > 1)):
        order, here, draw = orders[rows[i]], genes[i], seed + 4 * i
        there = (here + 1 + int(_uniform(draw) * (width - 1))) % width
        move, side = _uniform(draw + 1), int(4 * _uniform(draw + 2))
        if side < 2:
            model = orders[int(_uniform(draw + 3) * len(orders))]
            first, second = _missing_link(order, model, here, 2 * side - 1)
            if first >= 0:
                here, there = first, second - 1 if second > first else second + 1
        step = 1 if there > here else -1
        if move < 1 / 2:
            while (there - here) * step > 0:
                order[here], order[there] = order[there], order[here]
                here, there = here + step, there - step
        elif move < 5 / 6:
            for place in range(here, there, step):
                order[place], order[place + step] = order[place + step], order[place]
        else:
            order[here], order[there] = order[there], order[here]


@kernel()
def drift(rates: Floats, low: Floats, high: Floats, most: float, seed: int) -> Floats:
    """Each rate multiplied or divided by a factor of up to `most`, within its column's bounds."""
    changed = np.empty_like(rates)
    rows, columns = rates.shape
    for column in range(columns):
        for row in range(rows):
            step = (2 * _uniform(seed + column * rows + row) - 1) * (most - 1)
            factor = (1 + max(step, 0.0)) / (1 - min(step, 0.0))
            changed[row, column] = min(max(rates[row, column] * factor, low[column]), high[column])
    return changed


@kernel()
def strike(rates: Floats, genes: int, seed: int) -> tuple[Ints, Ints]:
    """Rows and genes, each struck with its row's probability, found by drawing the gaps.

    A gap is an exponential draw, used up at each row's own pace, and what is left of it at the
    end of one row carries over to the next.
    """
    struck = []
    gap = -np.log(1 - _uniform(seed))
    for row in range(len(rates)):
        rate = min(rates[row], 1 - 2.0**-53)
        pace = rate * (1 + rate * (1 / 2 + rate / 3)) if rate < 0.01 else -np.log(1 - rate)
        gene = 0
        while gap < pace * (genes - gene):
            gene += min(int(gap / pace), genes - gene - 1) + 1
            struck.append((row, gene - 1))
            gap = -np.log(1 - _uniform(seed + len(struck)))
        gap -= pace * (genes - gene)
    rows, columns = np.empty(len(struck), np.int64), np.empty(len(struck), np.int64)
    for i in range(len(struck)):
        rows[i], columns[i] = struck[i]
    return rows, columns


@kernel()
def bursts(count: int, length: int, favoured: Ints, seed: int) -> tuple[Ints, Ints]:
    """Rows and genes: two or more to a row, and k of them with a chance near 1/k².

    In every other row they are adjacent. In the rest a gene's chance grows ninefold if it is
    listed once in `favoured`.
    """
    sizes = np.empty(count, np.int64)
    for row in range(count):
        sizes[row] = int(min(1.5 / (1 - _uniform(seed + row)) + 0.5, max(length // 2, 2)))
    rows = np.repeat(np.arange(count), sizes)
    genes = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        ticket = int(_uniform(seed + count + i) * (length + 8 * len(favoured) * (1 - rows[i] % 2)))
        if rows[i] % 2 and rows[i] == rows[i - 1]:
            ticket = (genes[i - 1] + 1) % length
        genes[i] = ticket if ticket < length else favoured[(ticket - length) // 8]
    return rows, genes


@kernel()
def count_better(
    violations: Floats, costs: Floats, violation: float, cost: float
) -> tuple[int, int]:
    """How many rows are better than this violation and cost, and how many are no worse."""
    better = no_worse = 0
    for row in range(len(costs)):
        better += (violations[row], costs[row]) < (violation, cost)
        no_worse += (violations[row], costs[row]) <= (violation, cost)
    return better, no_worse


@kernel()
def unite(base: Genomes, rows: Genomes, order: Ints, count: int) -> Genomes:
    """The base, a genome, with the changes of the first `count` rows in `order`.

    A row is passed over if it changes a gene that an earlier one has.
    """
    united: Genomes = base.copy()
    for row in order[:count]:
        clashes = False
        for i in range(U(len(base))):
            clashes |= (rows[row, i] != base[i]) & (united[i] != base[i])
        for i in range(U(0 if clashes else len(base))):
            united[i] = rows[row, i] if rows[row, i] != base[i] else united[i]
    return united


@kernel()
def flip(bits: Array, rows: Ints, genes: Ints) -> None:
    for i in range(len(rows)):
        bits[rows[i], genes[i]] = bits[rows[i], genes[i]] == 0


@kernel()
def step_numbers(
    points: Floats, rows: Ints, genes: Ints, low: Floats, high: Floats, seed: int
) -> Floats:
    """New values within bounds for `points[rows, genes]`.

    Half of the rows move along the difference of two others, which has the scale and direction
    of the population. The rest jump, on any scale from half the range to a billionth of it.
    """
    values = np.empty(len(rows))
    first, second, factor = 0, 0, 0.0
    for i in range(len(rows)):
        row, gene, draw = rows[i], genes[i], seed + 5 * i
        if i == 0 or row != rows[i - 1]:
            first = int(_uniform(draw) * len(points))
            second = int(_uniform(draw + 1) * len(points))
            factor = max(2 * _uniform(draw + 2) - 1, 0.0)
        step = factor * (points[first, gene] - points[second, gene])
        if step == 0:
            scale = (high[gene] - low[gene]) * np.exp(-20.7 * _uniform(draw + 3) ** 3)
            step = scale * (_uniform(draw + 4) - 0.5)
        value = points[row, gene]
        if (value == low[gene] and step < 0) or (value == high[gene] and step > 0):
            step = -step
        values[i] = min(max(value + step, low[gene]), high[gene])
    return values


def as_words(genomes: Genomes) -> Array:
    """The rows as 32-bit words, the last filled up with zeros."""
    rows = as_bytes(genomes)
    count, width = rows.shape
    if width % 4:
        rows = as_bytes(np.concatenate((rows, np.zeros((count, -width % 4), np.uint8)), axis=1))
    return rows.view(np.uint32)


@kernel()
def _hash(words: Array, hashes: Array) -> None:
    for row in range(len(words)):
        total = np.uint32(0)
        for block in range(0, words.shape[1], len(_HASH_KEYS)):
            for i in range(U(min(len(_HASH_KEYS), words.shape[1] - block))):
                word = np.uint32(words[row, U(block) + i] * _HASH_KEYS[i])
                total = np.uint32(total + (word ^ (word >> np.uint32(15))))
            total = np.uint32(total * np.uint32(0x9E3779B1))
        hashes[row] = total


@kernel()
def first_equal(known: Array, new: Array) -> Ints:
    """For each new row of words, the first row equal to it, counting the known rows first."""
    old, total = len(known), len(known) + len(new)
    hashes = np.empty(total, np.uint32)
    _hash(known, hashes[:old])
    _hash(new, hashes[old:])
    table, firsts = np.full(3 * total, -1), np.empty(total, np.int64)
    for row in range(total):
        slot = np.int64(U(hashes[row]) * U(len(table)) >> U(32))
        while table[slot] >= 0:
            other = table[slot]
            if row >= old and hashes[other] == hashes[row]:
                difference = np.uint32(0)
                for i in range(U(new.shape[1])):
                    word = known[other, i] if other < old else new[other - old, i]
                    difference = np.uint32(difference | (word ^ new[row - old, i]))
                if difference == 0:
                    break
            slot = (slot + 1) * (slot + 1 < len(table))
        if table[slot] < 0:
            table[slot] = row
        firsts[row] = table[slot]
    return firsts[old:]


@kernel()
def summarise(cost: Floats, violation: Floats) -> tuple[float, float, float, float]:
    """The least, mean, greatest and standard deviation of the finite, feasible costs."""
    count, least, greatest, total, squares = 0, np.inf, -np.inf, 0.0, 0.0
    for i in range(len(cost)):
        if violation[i] == 0 and np.isfinite(cost[i]):
            count, total = count + 1, total + cost[i]
            least, greatest = min(least, cost[i]), max(greatest, cost[i])
    if count == 0:
        return np.nan, np.nan, np.nan, np.nan
    for i in range(len(cost)):
        if violation[i] == 0 and np.isfinite(cost[i]):
            squares += (cost[i] - total / count) ** 2
    return least, total / count, greatest, np.sqrt(squares / count)
