"""Say what a rule means, or how a line got its verdict."""
