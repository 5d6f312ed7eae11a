"""Who takes part in a dataset and who runs it, and the rulings on them."""
