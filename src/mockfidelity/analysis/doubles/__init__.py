"""Diff each double against all the reals that it stands for."""
