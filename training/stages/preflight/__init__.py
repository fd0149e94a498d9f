"""What can be checked before any GPU hour is spent."""
