"""One module per task: aligned predictions and a truth to a result."""
