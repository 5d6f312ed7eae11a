"""A user's file to a typed table, or to problems with line numbers."""
