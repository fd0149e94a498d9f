"""Continue a reply through a server's raw completions, with the prompt of its own chat."""
