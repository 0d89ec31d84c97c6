"""Sums over all orderings of 8 to 12 items, in three blocks of positions.

Once it is fixed which items fill the head, middle and tail, the exponentiated score is a product
of three small matrices, one per pair of blocks, indexed by the orderings within the blocks. The
sum over orderings is then one matrix product, and the gradient two more. Only the K^4 factors of
single pairs are ever exponentiated. A top-k list that ends in the middle block is a sum of some
cells of the same products.
"""

import itertools
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import helper, kernel
from noisyrank.numerics.lanes import DOUBLES, add_up, load, store
from noisyrank.rankings.kernels.pair_sums import ordering_scores, pair_sums, rank_sums
from noisyrank.rankings.kernels.tails import small_orderings

HEAD = 4
_SMALLEST_MASS = 1e-250


class Blocks(NamedTuple):
    """Each block's orderings, as (set, ordering, position), and which three sets go together."""

    head: Array
    middle: Array
    tail: Array
    partitions: Array
    bounds: tuple[int, int, int, int]


@cache
def layout(n_items: int) -> Blocks:
    """Return the blocks of `n_items` positions."""
    bounds = (0, HEAD, HEAD + (n_items - HEAD) // 2, n_items)
    blocks, masks = [], []
    for size in np.diff(bounds).tolist():
        sets = np.array(list(itertools.combinations(range(n_items), size)), dtype=np.int32)
        blocks.append(np.ascontiguousarray(sets[:, small_orderings(size)]))
        masks.append((1 << sets).sum(axis=1))
    heads, middles = np.nonzero(masks[0][:, None] & masks[1] == 0)
    tail_of = np.zeros(1 << n_items, dtype=np.int64)
    tail_of[masks[2]] = np.arange(len(masks[2]))
    tails = tail_of[(1 << n_items) - 1 - masks[0][heads] - masks[1][middles]]
    return Blocks(blocks[0], blocks[1], blocks[2], np.column_stack([heads, middles, tails]), bounds)


class Cells(NamedTuple):
    """Where the masses of some lists lie. `starts` divides the `entries` among the partitions."""

    starts: Array
    entries: Array  # the list, its head's ordering, and the range of its middle's orderings
    heads: Array  # of each list


def cells_of(orders: Array, lengths: Array) -> Cells:
    """Locate the beginnings of `orders`, each of which ends within the middle block."""
    size = orders.shape[1]
    head, middle, _, partitions, (_, b, c, _) = layout(size)

    def find(block: Array, rows: Array) -> tuple[Array, Array]:
        digits = size ** np.arange(block.shape[2])
        index = np.zeros(size ** block.shape[2], dtype=np.int64)
        index[_rows(block) @ digits] = np.arange(len(block) * block.shape[1])
        return np.divmod(index[rows @ digits], block.shape[1])

    sets, x = find(head, orders[:, :b])
    part_of = np.zeros((len(head), len(middle)), dtype=np.int64)
    part_of[partitions[:, 0], partitions[:, 1]] = np.arange(len(partitions))
    found = [np.zeros((0, 5), dtype=np.int64)]
    for length in np.unique(lengths).tolist():
        rows = np.flatnonzero(lengths == length)
        ranked = np.hstack([orders[rows, :length], np.sort(orders[rows, length:], axis=1)])
        for others in itertools.combinations(range(length, size), c - length):
            m, y = find(middle, ranked[:, [*range(b, length), *others]])
            stop = y + math.factorial(c - length)
            found.append(np.column_stack([part_of[sets[rows], m], rows, x[rows], y, stop]))
    table = np.concatenate(found)
    table = table[table[:, 0].argsort(kind="stable")]
    starts = np.searchsorted(table[:, 0], np.arange(len(partitions) + 1))
    return Cells(starts, table[:, 1:].astype(np.int32), sets * head.shape[1] + x)


def _rows(block: Array) -> Array:
    return block.reshape(-1, block.shape[2])


@kernel
def _cross_table(factors: Array, block: Array) -> Array:
    """Return what each (later position, item) contributes against each ordering of a block."""
    width = block.shape[1] + -block.shape[1] % DOUBLES
    table = np.ones((len(block), factors.shape[1], factors.shape[2], width))
    for s in range(len(block)):
        for later in range(factors.shape[1]):
            for item in range(factors.shape[2]):
                for x in range(block.shape[1]):
                    product = 1.0
                    for a in range(block.shape[2]):
                        product *= factors[a, later, np.uint32(block[s, x, a]), item]
                    table[s, later, item, x] = product
    return table


@kernel
def _add_by_item(sums: Array, block: Array, table: Array) -> None:
    for s in range(len(block)):
        for a in range(block.shape[2]):
            for x in range(block.shape[1]):
                early = block[s, x, a]
                for item in range(len(table)):
                    table[early, item] += sums[s, a, item * block.shape[1] + x]


def _cross_sums(masses: Array, block: Array, position: Array, table: Array) -> None:
    """Add to `table` the pair sums of masses that are laid out like a cross table."""
    masses = masses[..., : block.shape[1]]
    _add_by_item(position @ masses.reshape(*masses.shape[:2], -1), block, table)


@helper
def _gather(out: Array, cross: Array, offset: int, later: Array, scale: Array) -> None:
    """Fill the matrix of (later block's ordering, earlier block's ordering)."""
    count = later.shape[1]  # from 2 to 4
    for y in range(len(later)):
        a, b, c, d = later[y, 0], later[y, 1], later[y, count - 2], later[y, count - 1]
        for x in range(0, out.shape[1], DOUBLES):
            value = load(cross, (offset, a, x)) * load(cross, (offset + 1, b, x)) * scale[y]
            if count > 2:
                value *= load(cross, (offset + count - 1, d, x))
            if count > 3:
                value *= load(cross, (offset + 2, c, x))
            store(out, (y, x), value)


@helper
def _scatter(masses: Array, factor: Array, cross: Array, offset: int, later: Array) -> None:
    """Add `masses` times `factor` to the cells that `_gather` reads."""
    count = later.shape[1]
    for y in range(len(later)):
        a, b, c, d = later[y, 0], later[y, 1], later[y, count - 2], later[y, count - 1]
        for x in range(0, masses.shape[1], DOUBLES):
            value = load(masses, (y, x)) * load(factor, (y, x))
            store(cross, (offset, a, x), load(cross, (offset, a, x)) + value)
            store(cross, (offset + 1, b, x), load(cross, (offset + 1, b, x)) + value)
            if count > 2:
                cell = offset + count - 1, d, x
                store(cross, cell, load(cross, cell) + value)
            if count > 3:
                store(cross, (offset + 2, c, x), load(cross, (offset + 2, c, x)) + value)


@helper
def _multiply(out: Array, left: Array, right: Array) -> None:
    """Fill `out` with ``left @ right``, four rows at a time. BLAS is slow at these sizes."""
    for i in range(0, len(out), 4):
        for x in range(0, out.shape[1], DOUBLES):
            a = b = c = d = load(right, (0, x)) * 0
            for k in range(len(right)):
                row = load(right, (k, x))
                a, b = a + row * left[i, k], b + row * left[i + 1, k]
                c, d = c + row * left[i + 2, k], d + row * left[i + 3, k]
            store(out, (i, x), a)
            store(out, (i + 1, x), b)
            store(out, (i + 2, x), c)
            store(out, (i + 3, x), d)


@kernel
def _sweep(
    partitions: Array,
    middle: Array,
    tail: Array,
    tables: tuple[Array, Array, Array, Array],
    cells: Cells,
    of_lists: Array,
    scale: Array,
    masses: Array,
    head_cross: Array,
    middle_cross: Array,
    backward: bool,
) -> None:
    """Fill the mass of each (partition, head ordering), and that of each list.

    Backward, weigh the heads by `scale` and the lists by `of_lists`, and fill the masses of the
    tail's orderings and of the cross tables.
    """
    from_head, from_middle, in_middle, in_tail = tables
    n_head, n_middle, n_tail = from_head.shape[3], from_middle.shape[3], tail.shape[1]
    mh, mh_rest = np.zeros((n_middle, n_head)), np.zeros((n_middle, n_head))
    padded = n_tail + -n_tail % 4
    th, th_rest = np.zeros((padded, n_head)), np.zeros((padded, n_head))
    tm, tm_rest = np.zeros((padded, n_middle)), np.zeros((padded, n_middle))
    mt, hm = tm.T, np.zeros((n_head, n_middle))
    ones, weighted = np.ones(n_tail), np.zeros((n_middle, n_head))
    for part in range(len(partitions)):
        h, m, t = partitions[part, 0], partitions[part, 1], partitions[part, 2]
        _gather(mh, from_head[h], 0, middle[m], in_middle[m])
        _gather(th, from_head[h], middle.shape[2], tail[t], in_tail[t])
        _gather(tm, from_middle[m], 0, tail[t], ones)
        _multiply(mh_rest, mt, th)
        for x in range(0, n_head, DOUBLES):
            total = load(mh, (0, x)) * 0
            for y in range(n_middle):
                if backward:
                    store(weighted, (y, x), load(mh, (y, x)) * load(scale, (h, x)))
                total += load(mh, (y, x)) * load(mh_rest, (y, x))
            if not backward:
                store(masses, (part, x), total)
        for entry in range(cells.starts[part], cells.starts[part + 1]):
            row, x = cells.entries[entry, 0], cells.entries[entry, 1]
            for y in range(cells.entries[entry, 2], cells.entries[entry, 3]):
                if backward:
                    weighted[y, x] += of_lists[row] * mh[y, x]
                else:
                    of_lists[row] += mh[y, x] * mh_rest[y, x]
        if backward:
            for x in range(n_head):
                for y in range(n_middle):
                    hm[x, y] = weighted[y, x]
            _multiply(th_rest, tm, weighted)
            _multiply(tm_rest, th, hm)
            _scatter(mh_rest, weighted, head_cross[h], 0, middle[m])
            _scatter(th_rest, th, head_cross[h], middle.shape[2], tail[t])
            _scatter(tm_rest, tm, middle_cross[m], 0, tail[t])
            for y in range(n_tail):
                products = load(tm, (y, 0)) * 0
                for x in range(0, n_middle, DOUBLES):
                    products += load(tm_rest, (y, x)) * load(tm, (y, x))
                masses[t, y] += add_up(products)


@kernel
def _finish(
    partitions: Array,
    heads: Array,
    middle: Array,
    tail: Array,
    tables: tuple[Array, Array, Array, Array],
    coins: Array,
) -> Array:
    """Draw the middle and tail ordering of each partition, given its head ordering."""
    from_head, from_middle, in_middle, in_tail = tables
    n_middle, n_tail = middle.shape[1], tail.shape[1]
    picks = np.empty(len(coins), dtype=np.int64)
    tm, by_middle = np.empty((n_tail, from_middle.shape[3])), np.empty(n_middle)
    running = np.empty(n_tail * n_middle)
    for draw in range(len(coins)):
        h, m, t, x = partitions[draw, 0], partitions[draw, 1], partitions[draw, 2], heads[draw]
        if draw == 0 or m != partitions[draw - 1, 1] or t != partitions[draw - 1, 2]:
            _gather(tm, from_middle[m], 0, tail[t], in_tail[t])
        for y in range(n_middle):
            by_middle[y] = in_middle[m, y]
            for p in range(middle.shape[2]):
                by_middle[y] *= from_head[h, p, middle[m, y, p], x]
        total = 0.0
        for z in range(n_tail):
            by_tail = 1.0
            for p in range(tail.shape[2]):
                by_tail *= from_head[h, middle.shape[2] + p, tail[t, z, p], x]
            for y in range(n_middle):
                total += by_tail * by_middle[y] * tm[z, y]
                running[z * n_middle + y] = total
        pick = 0
        while pick < len(running) - 1 and running[pick] <= coins[draw] * total:
            pick += 1
        picks[draw] = pick
    return picks


class Blocked:
    """All completions of every ordered head of four items. It has the interface of `Tails`.

    Its masses are those of the heads, and then those of the lists that `cells` locates. Factors
    are scaled to at most 1. `accurate` is false if that made some mass underflow.
    """

    _weighed: tuple[Any, Any] = None, None

    def __init__(self, position: Array, scores: Array, cells: Cells) -> None:
        self._layout = head, middle, tail, partitions, (_, b, c, size) = layout(len(position))
        top = scores[~np.eye(size, dtype=bool)].max()
        shifted = np.minimum(scores - top, 0)
        factors = np.exp(position[:, :, None, None] * shifted)

        def inside(block: Array, start: int) -> Array:
            logs = ordering_scores(_rows(block), position[start:, start:].copy(), shifted)
            return logs.reshape(block.shape[:2])

        self._tables = (
            _cross_table(factors[:b, b:].copy(), head),
            _cross_table(factors[b:c, c:].copy(), middle),
            np.exp(inside(middle, b)),
            np.exp(inside(tail, c)),
        )
        parts, self._cells = np.zeros((len(partitions), head.shape[1])), cells
        self._of_lists = np.zeros(len(cells.heads))
        blocks = partitions, middle, tail, self._tables, cells
        _sweep(*blocks, self._of_lists, parts, parts, *self._tables[:2], False)
        self._parts = parts.reshape(len(head), -1, head.shape[1])
        self._mass = self._parts.sum(axis=1)
        masses, within = np.append(self._mass, self._of_lists), inside(head, 0).ravel()
        self.accurate = bool(masses.min() > _SMALLEST_MASS)
        logs = np.log(np.maximum(masses, _SMALLEST_MASS)) + np.append(within, within[cells.heads])
        self.log_mass = logs + top * position.sum()

    def _masses(self, weights: Array) -> tuple[Array, Array, list[Array]]:
        """Return the masses of the two cross tables, and of each block's own orderings."""
        if weights is not self._weighed[0]:
            self._weighed = weights, self._backward(weights)
        return self._weighed[1]

    def _backward(self, weights: Array) -> tuple[Array, Array, list[Array]]:
        _, middle, tail, partitions, _ = self._layout
        head_cross, middle_cross = map(np.zeros_like, self._tables[:2])
        of_heads, of_lists = np.split(weights, [self._mass.size])
        scale = of_heads.reshape(self._mass.shape) / self._mass
        of_tail = np.zeros(tail.shape[:2])
        blocks = partitions, middle, tail, self._tables, self._cells
        _sweep(*blocks, of_lists / self._of_lists, scale, of_tail, head_cross, middle_cross, True)
        of_heads = of_heads + np.bincount(self._cells.heads, of_lists, len(of_heads))
        of_middle = middle_cross[:, 0, :, : middle.shape[1]].sum(axis=1)
        return head_cross, middle_cross, [of_heads, of_middle.ravel(), of_tail.ravel()]

    def pair_sums(self, weights: Array, position: Array) -> Array:
        """Return the weighted sum, over heads, of the completions' mean `pair_sums`."""
        head, middle, tail, _, (_, b, c, size) = self._layout
        head_cross, middle_cross, own = self._masses(weights)
        table = np.zeros((size, size))
        for block, start, masses in zip((head, middle, tail), (0, b, c), own, strict=True):
            table += pair_sums(_rows(block), masses, position[start:, start:].copy(), size)
        _cross_sums(head_cross, head, position[:b, b:], table)
        _cross_sums(middle_cross, middle, position[b:c, c:], table)
        return table

    def rank_sums(self, weights: Array) -> Array:
        """Return the same for the table of items by positions."""
        blocks = zip(self._layout[:3], self._masses(weights)[2], strict=True)
        size = self._layout.bounds[-1]
        return np.hstack([rank_sums(_rows(block), masses, size) for block, masses in blocks])

    def sample(self, shares: Array, n: int, rng: np.random.Generator) -> Array:
        """Draw `n` heads by their shares, and complete each."""
        head, middle, tail, partitions, _ = self._layout
        chances = (self._parts * (shares.reshape(self._mass.shape) / self._mass)[:, None]).ravel()
        cells = np.sort(rng.choice(len(chances), n, p=chances / chances.sum()))
        parts, x = np.divmod(cells, head.shape[1])
        sets = partitions[parts]
        picks = _finish(sets, x, middle, tail, self._tables, rng.random(n))
        z, y = np.divmod(picks, middle.shape[1])
        orders = np.hstack([head[sets[:, 0], x], middle[sets[:, 1], y], tail[sets[:, 2], z]])
        return orders[rng.permutation(n)]
