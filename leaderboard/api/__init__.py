"""The REST API for boards and comparisons."""
