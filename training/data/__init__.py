"""From annotated or labelled records to the sets that the trainers read."""
