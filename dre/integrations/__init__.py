"""`dre` inside other evaluation tools: an Inspect scorer and a promptfoo assertion."""
