"""The library's messages name options as the command line does. A form and a challenge file do not."""

import re
from collections.abc import Mapping

# What stands between backticks is a user's text or a whole command, and stays.
OPTION = re.compile(r"`[^`]*`|--([a-z][a-z-]*)")


def reworded(message: str, names: Mapping[str, str]) -> str:
    """`names` has what to say for each option, such as `keep-ids`."""
    return OPTION.sub(lambda found: names.get(found[1], found[0]), message)
