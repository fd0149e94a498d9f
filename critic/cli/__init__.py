"""The commands that use a critic."""
