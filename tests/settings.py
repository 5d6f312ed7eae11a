"""The real settings on a temporary home, so that no test or type check touches a real one."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("FACEBENCH_") and name != "FACEBENCH_TEST_DATA"]:
    del os.environ[name]
os.environ["FACEBENCH_HOME"] = home_folder = tempfile.mkdtemp(prefix="facebench-tests-")
atexit.register(shutil.rmtree, home_folder, ignore_errors=True)

from benchmark.config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
