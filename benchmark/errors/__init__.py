"""Refused requests, and services that are down."""
