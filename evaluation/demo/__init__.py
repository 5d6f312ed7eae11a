"""Synthetic datasets and entries."""
