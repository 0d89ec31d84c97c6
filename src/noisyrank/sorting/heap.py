"""Heap sort's position weights, which have no closed form, by running it on many inputs."""

import numpy as np

from noisyrank.data.arrays import Array, all_orderings
from noisyrank.numerics.compiled import kernel

EXACT_ITEMS = 10
_SAMPLED_CELLS = 4_000_000


@kernel
def _count(heaps: Array, counts: Array) -> None:
    """Sort each row in place, and count the comparisons of each pair of values."""
    size = heaps.shape[1]
    for heap in heaps:
        for step in range(size // 2 + size - 1, 0, -1):  # build the heap, and then empty it
            parent, end = (step - size, size) if step >= size else (0, step)
            if step < size:
                heap[0], heap[end] = heap[end], heap[0]
            while 2 * parent + 1 < end:
                child = 2 * parent + 1
                if child + 1 < end:
                    counts[heap[child], heap[child + 1]] += 1
                    child += heap[child] < heap[child + 1]
                counts[heap[parent], heap[child]] += 1
                if heap[parent] > heap[child]:
                    break
                heap[parent], heap[child], parent = heap[child], heap[parent], child


def heap_weights(n_items: int) -> tuple[Array, int | None]:
    """Return the weights, and the number of sampled input orders or None if all were run."""
    if n_items <= EXACT_ITEMS:
        inputs, sampled = all_orderings(n_items), None
    else:
        sampled = _SAMPLED_CELLS // n_items
        inputs = np.random.default_rng(0).random((sampled, n_items)).argsort(axis=1)
    counts = np.zeros((n_items, n_items))
    _count(inputs.astype(np.uint32), counts)
    return np.triu(counts + counts.T, 1) / len(inputs), sampled
