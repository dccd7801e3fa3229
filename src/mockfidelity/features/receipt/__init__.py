"""What a run vouches for: its tests, its files and its environment."""
