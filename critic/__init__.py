"""Use a critic to get better answers from an unchanged model."""
