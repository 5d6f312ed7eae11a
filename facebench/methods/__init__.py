"""The papers' reference methods, and their ways of making impaired and mirrored images."""
