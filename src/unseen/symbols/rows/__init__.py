"""The template rule: from text to templates, symbols and labels."""
