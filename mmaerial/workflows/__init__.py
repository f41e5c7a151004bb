"""Whole tasks, from files to files: what the commands do."""
