"""Measuring: submissions, jobs, results and what may be shown of them."""
