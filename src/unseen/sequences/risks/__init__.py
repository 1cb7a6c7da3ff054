"""`bound`: one sample of a process and its curves, or the user's own sequences."""
