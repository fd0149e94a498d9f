"""`dre audit`: check a written report against its tables. `auditing.py` shows the steps."""
