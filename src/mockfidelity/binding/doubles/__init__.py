"""Find each double, what it offers, and all the reals that it stands for."""
