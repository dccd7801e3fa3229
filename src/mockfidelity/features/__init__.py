"""What builds on a checked run. No feature imports another."""
