"""Sweeps, their presets and the run cache."""
