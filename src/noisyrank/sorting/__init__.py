"""Sorting algorithms, noisy runs of them, and their position weights."""
