"""The demo, on synthetic datasets and entries."""
