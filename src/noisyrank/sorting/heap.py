"""Heap sort's position weights, which have no closed form, by tracing many inputs at once."""

import math

import numpy as np

from noisyrank.data.arrays import Array, all_orderings

EXACT_ITEMS = 10
_SAMPLED_CELLS = 4_000_000


def _count(inputs: Array) -> Array:
    """Run heap sort on all rows in step, and count the comparisons of each pair of values."""
    runs, size = inputs.shape
    heap = inputs.astype(np.int16).ravel()
    roots = np.arange(runs) * size
    counts = np.zeros(size * size)

    def beats(a: Array, b: Array) -> Array:
        counts[:] += np.bincount(a * size + b, minlength=size * size)
        return a < b

    def sift_down(start: int, end: int) -> None:
        base, parent = roots, roots + start
        while len(base):
            child = 2 * parent - base + 1
            inside = child - base < end
            base, parent, child = base[inside], parent[inside], child[inside]
            two = child - base + 1 < end
            child[two] += beats(heap[child[two]], heap[child[two] + 1])
            sinks = beats(heap[parent], heap[child])
            base, parent, child = base[sinks], parent[sinks], child[sinks]
            heap[parent], heap[child] = heap[child], heap[parent]
            parent = child

    for start in reversed(range(size // 2)):
        sift_down(start, size)
    for end in reversed(range(1, size)):
        heap[roots], heap[roots + end] = heap[roots + end], heap[roots]
        sift_down(0, end)
    table = counts.reshape(size, size)
    return np.triu(table + table.T, 1)


def heap_weights(n_items: int) -> tuple[Array, int | None]:
    """Return the weights, and the number of sampled input orders or None if all were run."""
    if n_items <= EXACT_ITEMS:
        inputs, sampled = all_orderings(n_items), None
    else:
        sampled = _SAMPLED_CELLS // n_items
        inputs = np.random.default_rng(0).random((sampled, n_items)).argsort(axis=1)
    chunks = np.array_split(inputs, math.ceil(len(inputs) / 20_000))
    return np.sum([_count(chunk) for chunk in chunks], axis=0) / len(inputs), sampled
