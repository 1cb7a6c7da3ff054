"""`python -m unseen`."""

from unseen.cli import main

raise SystemExit(main())
