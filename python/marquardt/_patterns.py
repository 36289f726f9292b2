"""Pattern files as arrays."""

from os import PathLike

from . import _marquardt
from ._columns import Floats


def read_patterns(path: str | PathLike[str], widths: tuple[int, int] | None = None) -> tuple[Floats, Floats]:
    """`X` and `y` from a FANN file or a TRAIN.IN; `y` is flat if there is one output.

    A TEST.IN or VALID.IN counts only its rows, so it needs `widths`: the numbers of inputs and outputs.
    """
    X, y = _marquardt.read_patterns(path, widths)
    return X, y[:, 0] if y.shape[1] == 1 else y
