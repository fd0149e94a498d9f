"""The critic as a judge: its prompt, checkpoint and cascade."""
