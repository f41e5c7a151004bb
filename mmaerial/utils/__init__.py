"""Errors, limits, atomic writes and threads: nothing here knows of images."""
