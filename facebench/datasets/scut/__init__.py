"""SCUT-FBP5500: facial beauty ratings."""
