"""Opens model files."""

from typing import Any

import numpy as np

from . import _marquardt, _options
from ._estimators import MLPClassifier, MLPRegressor
from ._files import Path
from ._narx import NARX


def load(path: Path) -> MLPRegressor | MLPClassifier | NARX:
    """Open a model file written by `save`, by the command line or by the Rust library."""
    model = _marquardt.Model.load(path)
    options = model.options()
    parameters = _options.parameters(options)
    if series := model.series():
        narx = NARX(series.lags, series.input_lags or "auto")
        narx.set_params(**{name: parameters[name] for name in narx.get_params() if name in parameters})
        narx._adopt(model)
        return narx
    estimator = MLPClassifier(**parameters) if model.classes() else MLPRegressor(**parameters)
    columns = model.columns()
    estimator.n_features_in_ = len(columns.offered)
    if columns.named:
        estimator.feature_names_in_ = np.array(columns.offered, dtype=object)
    estimator._adopt(model)
    if isinstance(estimator, MLPClassifier):
        estimator.class_weight = _class_weight(options["class_weight"], estimator)
    return estimator


def _class_weight(option: Any, classifier: MLPClassifier) -> Any:
    """The parameter for the library's option, with the classifier's own labels as any keys."""
    if not isinstance(option, dict):
        return option
    factors = option["given"]
    classes = classifier._model.find_classes(list(factors))
    return {
        classifier.classes_[index].item(): factor
        for index, factor in zip(classes, factors.values(), strict=True)
    }
