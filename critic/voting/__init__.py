"""Critic-filtered majority voting."""
