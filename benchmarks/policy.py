"""The options by which a benchmark changes the library's tuned numbers, and runs only some parts."""

import argparse
import warnings
from collections.abc import Callable, Mapping

from marquardt import _options


def parse_with_policy(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds `--policy` and parses the command line. Every later fit in this process takes those changes."""
    parser.add_argument(
        "--policy",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a number of crates/marquardt/src/policy.rs, as in splits.folds=4; repeat it for more",
    )
    arguments = parser.parse_args()
    _options.POLICY[:] = arguments.policy
    return arguments


def run_parts(description: str | None, parts: Mapping[str, Callable[[], None]]) -> None:
    """Runs the parts that the command line names, or else all of them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"some of: {', '.join(parts)}")
    arguments = parse_with_policy(parser)
    warnings.simplefilter("ignore")
    for part in arguments.parts or parts:
        parts[part]()
        print()
