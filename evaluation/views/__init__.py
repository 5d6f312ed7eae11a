"""The pages on which entrants upload and manage their submissions."""
