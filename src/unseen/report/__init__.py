"""Result objects as terminal text and HTML. Nothing is computed here."""
