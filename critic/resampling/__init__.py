"""Rejection sampling, by segment or by whole response."""
