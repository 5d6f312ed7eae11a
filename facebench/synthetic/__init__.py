"""Seeded synthetic datasets and prediction files, for the demo and for tests."""
