"""Print the option that makes pip take the tested versions where they have wheels, and the newest wheels elsewhere."""

import platform
import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("sonemap needs Python 3.11 or later: set PYTHON=...")
macos = platform.mac_ver()[0]
older_mac = macos and (platform.machine() != "arm64" or int(macos.split(".")[0]) < 14)
print("--prefer-binary" if older_mac or sys.version_info >= (3, 15) else "--constraint constraints.txt")
