"""Tables in and out. Every cell is read as a string: `007` is not `7`."""
