"""One index of rows, for repeats, near duplicates, overlap between files, and splitting."""
