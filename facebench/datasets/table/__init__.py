"""An organiser's own truth, as a table."""
