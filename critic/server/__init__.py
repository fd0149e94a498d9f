"""`dre serve`: checks over HTTP, and a proxy that filters an upstream model's answers."""
