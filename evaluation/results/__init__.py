"""Which results stand on a board, and what may be shown of them."""
