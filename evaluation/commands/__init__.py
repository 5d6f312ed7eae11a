"""Commands that import datasets and run the server."""
