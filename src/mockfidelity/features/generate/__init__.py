"""Write a fake class from the outline of a real."""
