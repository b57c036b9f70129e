"""`python -m fdcore`."""

import sys

from fdcore.cli import main

if __name__ == "__main__":
    sys.exit(main())
