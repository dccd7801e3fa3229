"""Findings that a team has accepted in the baseline file, and when they stop being needed."""
