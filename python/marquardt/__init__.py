"""Fast, accurate training of small feedforward networks; a drop-in for scikit-learn's MLP."""

from ._base import Network
from ._compare import Run, Trial, compare
from ._estimators import MLPClassifier, MLPRegressor
from ._files import Report
from ._load import load
from ._marquardt import VERSION as __version__
from ._narx import NARX, SeriesErrors
from ._patterns import read_patterns
from ._progress import Progress
from ._trust import Estimate, ExtrapolationWarning, Influence

__all__ = [
    "NARX",
    "Estimate",
    "ExtrapolationWarning",
    "Influence",
    "MLPClassifier",
    "MLPRegressor",
    "Network",
    "Progress",
    "Report",
    "Run",
    "SeriesErrors",
    "Trial",
    "__version__",
    "compare",
    "load",
    "read_patterns",
]
