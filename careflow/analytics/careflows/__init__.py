"""Careflow mining, after Cypher has counted the prefixes."""
