"""Find the real behind each use, from production's own evidence and from what tests claim."""
