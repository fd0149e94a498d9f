"""The trainers: TRL and verl."""
