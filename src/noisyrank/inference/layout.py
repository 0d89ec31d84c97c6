"""The parameters of a model: one vector, divided into named blocks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from noisyrank.data.arrays import Array


@dataclass(frozen=True, eq=False)
class Block:
    """Parameters of one kind: a single number, or one for each item or pair of items."""

    name: str
    items: Sequence[str] = ()  # what each entry is about
    others: Sequence[str] = ()  # its second item, if it is about two
    sets: Array | None = None  # entries with the same number here can shift together to no effect
    scores: bool = False  # whether the entries order the items
    non_negative: bool = False
    penalised: bool = False  # whether a ridge applies
    component: int | None = None  # of a mixture, from 1
    term: str | None = None  # of a formula

    def __len__(self) -> int:
        return len(self.items) or 1

    def subjects(self) -> list[tuple[str, ...]]:
        """Return the items that each entry is about."""
        return list(zip(*filter(len, (self.items, self.others)), strict=True)) or [()]

    def labels(self) -> list[str]:
        """Return a name for each entry, such as ``theta[tea, milk]``. A score has its item's."""
        if self.scores and self.component is None:
            return list(self.items)
        name = self.name if self.component is None else f"{self.component} {self.name}"
        return [f"{name}[{', '.join(about)}]" if about else name for about in self.subjects()]


def one_set(size: int) -> Array:
    """Return the `sets` of a block whose entries can all shift together."""
    return np.zeros(size, dtype=np.int64)


class Layout:
    """Blocks in the order of the vector. Estimates have mean 0 within each set of a block."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = tuple(blocks)
        self._sizes = [len(block) for block in self.blocks]
        self.size = sum(self._sizes)

    def __iter__(self) -> Iterator[tuple[Block, slice]]:
        """Yield each block with its place in the vector."""
        start = 0
        for block, size in zip(self.blocks, self._sizes, strict=True):
            yield block, slice(start, start + size)
            start += size

    def find(self, name: str) -> slice | None:
        """Return the place of the first block of this name, if there is one."""
        return next((place for block, place in self if block.name == name), None)

    def spread(self, values: Iterable[object]) -> Array:
        """Return one value per entry, given one per block."""
        return np.repeat(list(values), np.array(self._sizes, dtype=int))

    def labels(self) -> list[str]:
        return [label for block in self.blocks for label in block.labels()]

    def subjects(self) -> list[tuple[str, ...]]:
        """Return each entry's block and items, which find it again in another layout."""
        return [(block.name, *names) for block in self.blocks for names in block.subjects()]

    def entries(self, subjects: Iterable[tuple[str, ...]]) -> Array:
        """Return the entry of each of another layout's `subjects`, or -1 if there is none."""
        known = {subject: entry for entry, subject in enumerate(self.subjects())}
        return np.array([known.get(subject, -1) for subject in subjects], dtype=int)

    @cached_property
    def non_negative(self) -> Array:
        return self.spread(block.non_negative for block in self.blocks)

    @cached_property
    def penalised(self) -> Array:
        return self.spread(block.penalised for block in self.blocks)

    @cached_property
    def sets(self) -> Array:
        """Each entry's set, numbered across the blocks; -1 for an entry that can't shift."""
        sets = np.full(self.size, -1)
        for block, place in self:
            if block.sets is not None:
                sets[place] = block.sets + sets.max() + 1
        return sets

    @cached_property
    def n_free(self) -> int:
        """The number of parameters, less one for each set."""
        return self.size - int(self.sets.max(initial=-1)) - 1

    @cached_property
    def terms(self) -> Array:
        """Each entry's term, or else the name of its block."""
        names = np.array([block.term or block.name for block in self.blocks], dtype=object)
        return names.repeat(np.array(self._sizes, dtype=int))

    def same_set(self) -> Array:
        """Return whether each two entries shift together."""
        return (self.sets[:, None] == self.sets) & (self.sets >= 0)

    @cached_property
    def _shares(self) -> tuple[Array, Array]:
        sets = self.sets + 1
        return sets, (sets > 0) / np.bincount(sets)[sets]

    def centred(self, values: Array) -> Array:
        """Return the values, which run along the first axis, less their mean in each set."""
        if self.n_free == self.size:
            return values
        sets, shares = self._shares
        if values.ndim == 1:
            return values - np.bincount(sets, shares * values)[sets]
        return values - (csr_array((shares, (sets, np.arange(self.size)))) @ values)[sets]
