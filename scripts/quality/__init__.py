"""Fit the weights of `cells`, and measure it. Both read a corpus folder; see docs/quality.md."""
