"""SCUT-FBP5500's three networks. No other package imports torch, and this one only when a network runs."""
