"""Commands about datasets and accounts."""
