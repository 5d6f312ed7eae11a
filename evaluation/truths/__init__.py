"""Importing a dataset's truth, and correcting it."""
