"""The commands that run a user's model: `probe`, `score`, `compare` and `dependence`."""
