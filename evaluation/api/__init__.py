"""The REST API for the catalogue and for submissions."""
