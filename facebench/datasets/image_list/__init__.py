"""Images with their subjects, from which all pairs and a search of a gallery follow."""
