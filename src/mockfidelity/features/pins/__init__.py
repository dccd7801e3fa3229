"""What a project says about the versions that it ships, and the rules that follow from it."""
