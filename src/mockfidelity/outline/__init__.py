"""What a real offers, laid out for people and for generated fakes."""
