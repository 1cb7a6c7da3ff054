"""The papers' transformers, their training loops and their checkpoints."""
