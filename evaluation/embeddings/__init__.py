"""Uploads of embeddings: the images to embed, reading the file, and the answers that it gives."""
