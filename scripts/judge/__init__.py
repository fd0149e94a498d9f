"""Train the `cells` judge: `python -m scripts.judge.train CORPUS...`."""
