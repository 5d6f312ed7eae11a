"""A prediction file to one answer per trial, in the order of the trials."""
