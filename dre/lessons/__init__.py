"""Experimental: a pack of lessons for a frozen model, each admitted only if it helps."""
