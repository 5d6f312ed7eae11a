"""Runs a command, and adds its seconds and peak megabytes to standard error.

A child's peak starts at its parent's, so the parent must be as small as this.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, peak / 1e6, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
