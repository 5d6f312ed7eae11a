"""Commands that score, upload and serve."""
