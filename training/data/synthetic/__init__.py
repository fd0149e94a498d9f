"""Insert errors into real, clean responses. Each faulty example is paired with a clean one."""
