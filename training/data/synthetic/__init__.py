"""Insert errors into real, clean responses. Each faulty example has a clean twin."""
