"""The option by which a benchmark changes the library's tuned numbers."""

import argparse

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
