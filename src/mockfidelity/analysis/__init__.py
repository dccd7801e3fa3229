"""Analyse a run's sightings, once, in a clean process. Only `client` is imported by the test process."""
