"""Check a finished run's uses again, against other versions of its dependencies."""
