"""Taking an upload, the rules for it, and what is stored of it."""
