"""Tile detectors: exported models on their runtimes, and a config with a checkpoint."""
