"""Fuzzy process mining: days of care become windows, windows become aggregates, and aggregates become a model."""
