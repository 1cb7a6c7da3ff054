"""Rounding, intervals and tests that know nothing of templates or processes."""
