"""The programs that train, through TRL. Each runs in a process of its own, and imports torch."""
