"""What organisers do to their datasets."""
