"""Showing: boards, report cards, plots and exports."""
