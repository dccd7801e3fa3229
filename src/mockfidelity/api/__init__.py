"""What a real offers, read from the source and stubs of the installed version."""
