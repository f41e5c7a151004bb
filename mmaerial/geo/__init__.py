"""Places on the Earth, as plain arrays: georeferencing, cameras and map features."""
