"""Findings that a comment in the code accepts."""
