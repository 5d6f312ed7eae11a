"""The organiser's REST API. Its views call the same functions as the organiser's pages."""
