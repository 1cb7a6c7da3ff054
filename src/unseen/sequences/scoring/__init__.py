"""Scoring text and comparing scores. Models are reached through `protocols`, without torch."""
