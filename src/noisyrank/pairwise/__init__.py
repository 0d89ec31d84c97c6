"""Scores from pairwise choices."""
