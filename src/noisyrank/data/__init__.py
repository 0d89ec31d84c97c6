"""Immutable, labelled data: rankings, comparisons and tableaux."""
