"""Fast, accurate training of small feedforward networks; a drop-in for scikit-learn's MLP."""

from ._base import Network
from ._estimators import MLPClassifier, MLPRegressor, load
from ._marquardt import VERSION as __version__
from ._patterns import read_patterns
from ._progress import Progress

__all__ = ["MLPClassifier", "MLPRegressor", "Network", "Progress", "__version__", "load", "read_patterns"]
