"""The `marquardt` command that pip installs.

It stands apart from the `marquardt` package, whose import of scikit-learn takes longer than most commands.
"""

import importlib.machinery
import importlib.util
import signal
import sys


def main() -> int:
    """Run the command line and return its exit code."""
    # Python's own handler would only note Ctrl-C until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    package = importlib.util.find_spec("marquardt")
    assert package is not None
    spec = importlib.machinery.PathFinder.find_spec(
        "marquardt._marquardt", package.submodule_search_locations
    )
    assert spec is not None and spec.loader is not None
    extension = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(extension)
    return int(extension.run_command(sys.argv))
