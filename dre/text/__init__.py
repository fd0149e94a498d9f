"""Tokens, numbers, dates, sentences and reasoning formats: one reader of each."""
