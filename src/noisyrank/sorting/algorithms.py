"""Comparison sorts. Each takes the items and ``beats(a, b)``, and returns them best first."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Sort: TypeAlias = Callable[[list[Any], Callable[[Any, Any], bool]], Sequence[Any]]


def insertion_sort(items: Sequence[T], beats: Callable[[T, T], bool]) -> list[T]:
    """Insert each item before the first one that it beats, searching from the top."""
    result: list[T] = []
    for item in items:
        place = next((i for i, other in enumerate(result) if beats(item, other)), len(result))
        result.insert(place, item)
    return result


def quicksort(items: Sequence[T], beats: Callable[[T, T], bool]) -> list[T]:
    """Partition around the middle item, and sort both parts."""
    rest = list(items)
    if len(rest) < 2:
        return rest
    pivot = rest.pop((len(rest) - 1) // 2)
    better: list[T] = []
    worse: list[T] = []
    for item in rest:
        (better if beats(item, pivot) else worse).append(item)
    return [*quicksort(better, beats), pivot, *quicksort(worse, beats)]


def merge_sort(items: Sequence[T], beats: Callable[[T, T], bool]) -> list[T]:
    """Sort both halves, the smaller one first, and merge them from the top."""
    if len(items) < 2:
        return list(items)
    half = len(items) // 2
    left, right = merge_sort(items[:half], beats), merge_sort(items[half:], beats)
    merged = []
    while left and right:
        merged.append((left if beats(left[0], right[0]) else right).pop(0))
    return merged + left + right


def heap_sort(items: Sequence[T], beats: Callable[[T, T], bool]) -> list[T]:
    """Build a heap with the worst item at the root (Floyd), and move each root to the end."""
    heap = list(items)

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and beats(heap[child], heap[child + 1]):
                child += 1
            if not beats(heap[parent], heap[child]):
                return
            heap[parent], heap[child] = heap[child], heap[parent]
            parent = child

    for parent in reversed(range(len(heap) // 2)):
        sift_down(parent, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sift_down(0, end)
    return heap
