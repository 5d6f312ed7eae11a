"""Results as plots, for pages and for offline reports alike."""
