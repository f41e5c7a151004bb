"""Cutting a scene into tiles or crops, and merging the results of tiles."""
