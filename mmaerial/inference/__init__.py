"""Sliced inference on one scene: choose the scale, predict each tile, merge."""
