"""Settings, root URLs and entry points. Names the other packages by string only."""
