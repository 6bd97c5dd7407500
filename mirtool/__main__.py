"""`python -m mirtool`."""

import sys

from mirtool.cli import main

if __name__ == "__main__":
    sys.exit(main())
