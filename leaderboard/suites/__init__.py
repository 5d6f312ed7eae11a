"""Suites: several protocols on one board."""
