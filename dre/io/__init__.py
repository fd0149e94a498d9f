"""Files, safe writing, configs, versioned files and limits."""
