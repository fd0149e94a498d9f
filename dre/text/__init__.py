"""Numbers and dates in the spellings that tables and models use."""
