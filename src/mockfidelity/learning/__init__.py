"""The shapes of what real dependencies returned, and the file that keeps them."""
