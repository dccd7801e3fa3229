"""Plain data, settings and files, which every other package shares."""
