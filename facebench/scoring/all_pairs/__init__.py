"""Every unordered pair of a list's images, from the genuine scores and the highest impostor scores."""
