"""A run's folders, launching, and the checks before a start."""
