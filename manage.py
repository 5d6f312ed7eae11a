#!/usr/bin/env python
"""Django's own commands, from a checkout. An install has `facebench manage`."""

import sys

from facebench.cli.main import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]])
