"""Findings that a team has accepted, in the baseline file or in a comment, and when they stop being needed."""
