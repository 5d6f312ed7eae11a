"""What is measured: datasets, protocols, truth and accounts."""
