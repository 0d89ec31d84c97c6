"""Sorting algorithms, noisy runs of them, and their position weights."""

from noisyrank.sorting.algorithms import heap_sort, insertion_sort, merge_sort, quicksort
from noisyrank.sorting.noisy import noisy_sort, run_probability
from noisyrank.sorting.tracing import trace_weights
from noisyrank.sorting.weights import position_weights

__all__ = [
    "heap_sort",
    "insertion_sort",
    "merge_sort",
    "noisy_sort",
    "position_weights",
    "quicksort",
    "run_probability",
    "trace_weights",
]
