"""The values that every package shares: geometry, detections, the scene and the tile detector."""
