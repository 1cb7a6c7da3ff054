"""Better data sets from old ones: fresh symbols, and splits that share none."""
