"""The `unseen` command: arguments in, one library call, one rendering out."""

from unseen.cli.app import main

__all__ = ["main"]
