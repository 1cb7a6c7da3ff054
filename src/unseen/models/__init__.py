"""Adapters for users' models, and trainable transformers. Only this package imports torch."""
