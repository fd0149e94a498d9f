"""Tables and text into links: which cell each value in a text was copied from, or meant to be."""
