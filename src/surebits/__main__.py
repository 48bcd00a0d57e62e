"""``python -m surebits`` is the command line."""

import sys

from surebits.cli import main

if __name__ == "__main__":
    sys.exit(main())
