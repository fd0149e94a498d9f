"""Compare judges with labels: `dre critic eval`."""
