"""Distributions over rankings, and their estimation."""
