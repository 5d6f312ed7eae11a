"""A dataset's own page sections, registered by kind."""
