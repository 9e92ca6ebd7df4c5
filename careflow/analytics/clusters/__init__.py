"""Pathway clustering: distinct pathways, weighted by their cases, grouped by edit distance."""
