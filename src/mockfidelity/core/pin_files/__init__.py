"""Read the files in which a project says which versions it ships, and where they come from."""
