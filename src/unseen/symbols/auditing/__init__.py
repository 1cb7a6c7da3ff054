"""`audit`: its counts, tests, margins and verdict."""
