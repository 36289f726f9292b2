"""Opens model files."""

import json

import numpy as np

from . import _marquardt, _options
from ._estimators import MLPClassifier, MLPRegressor
from ._files import Path
from ._narx import NARX


def load(path: Path) -> MLPRegressor | MLPClassifier | NARX:
    """Open a model file written by `save`, by the command line or by the Rust library."""
    model = _marquardt.Model.load(path)
    description = json.loads(model.describe())
    schema = description["schema"]
    if series := description["series"]:
        given, narx = (
            _options.parameters(description["options"]),
            NARX(series["lags"], series["input_lags"] or "auto"),
        )
        narx.set_params(**{name: given[name] for name in narx.get_params() if name in given})
        narx._adopt(model)
        return narx
    kind = MLPClassifier if "classes" in schema["targets"] else MLPRegressor
    estimator = kind(**_options.parameters(description["options"]))
    estimator.n_features_in_ = len(model.offered())
    if schema["named"]:
        estimator.feature_names_in_ = np.array(model.offered(), dtype=object)
    estimator._adopt(model)
    if (weights := description["options"]["class_weight"]) == "balanced":
        estimator.class_weight = weights
    elif weights is not None:
        labels = {key: estimator.classes_[model.find_class(key)].item() for key in weights["given"]}
        estimator.class_weight = {labels[key]: factor for key, factor in weights["given"].items()}
    return estimator
