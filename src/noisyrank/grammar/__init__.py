"""Constraint grammars: evaluation and learning."""
