"""`dre write`: a report from the user's files, after TVIR. `run.py` shows the four stages."""
