import sys

from pystan2dsd.cli import main

if __name__ == "__main__":
    sys.exit(main())
