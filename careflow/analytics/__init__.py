"""Frames in, frozen results out: no database and no printing."""
