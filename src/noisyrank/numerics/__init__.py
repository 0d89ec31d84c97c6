"""Numerical kernels. They know arrays, not items or models."""
