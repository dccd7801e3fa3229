"""What an expression evaluates to, and so what a real offers."""
