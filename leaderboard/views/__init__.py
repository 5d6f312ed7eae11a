"""Pages, plots and downloads that anyone can browse."""
