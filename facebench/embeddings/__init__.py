"""One vector for each image, to the answers of any protocol that compares faces. Start at `answers`."""
