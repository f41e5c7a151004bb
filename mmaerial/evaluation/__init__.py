"""Scoring detections against ground truth. Only the MMEngine metric needs torch."""
