"""Results as tables and paper bundles, for pages and for offline reports alike."""
