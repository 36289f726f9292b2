"""The regressor and the classifier."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.multiclass import check_classification_targets

from . import _arrays, _marquardt
from ._arrays import Inputs, Rows
from ._base import BaseMLP
from ._columns import Floats
from ._trust import warn_of


class MLPRegressor(MultiOutputMixin, RegressorMixin, BaseMLP):
    __doc__ = f"A feedforward network that predicts numbers. NaN in `y` is missing.\n{BaseMLP.__doc__}"

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def predict(self, X: Any, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """A value for each row, or a row of values if there are several targets.

        `return_std` adds the standard deviation of a new observation there, noise included.
        """
        if not return_std:
            return _arrays.squeezed(self._predict(X))
        values, deviations, _, _ = self._intervals(X, 0.5)
        return values, deviations

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of intervals that each hold a new observation with probability `level`."""
        _, _, lower, upper = self._intervals(X, level)
        return lower, upper

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets. Each is measured on the rows that have it."""
        predicted = self._predict(X)
        rows = self._rows(Inputs(predicted), y, reset=False)
        weights = _arrays.weights(sample_weight, len(predicted))
        scored = self._scored_rows(rows, predicted)
        scores = []
        for name, actual, known in zip(rows.target_names, rows.targets.T, scored.T, strict=True):
            values = predicted[known, self._target_names.index(name)]
            known_weights = None if weights is None else weights[known]
            if known.any():
                scores.append(r2_score(actual[known], values, sample_weight=known_weights))
        if not scores:
            raise ValueError("no row has both an input and a target; give some that have")
        return float(np.mean(scores))

    def _intervals(self, X: Any, level: float) -> list[Floats]:
        model = self._fitted()
        inputs, threads = self._inputs_and_threads(X)
        return [_arrays.squeezed(values) for values in warn_of(*model.intervals(inputs, level, threads))]

    def _rows(self, inputs: Inputs, y: Any, *, reset: bool) -> Rows:
        targets = _arrays.doubles(y, "y")
        targets = targets[:, None] if targets.ndim == 1 else targets
        names = _arrays.target_names(y, targets.shape[1])
        if reset:
            self._target_names = names
        elif len(names) != len(self._target_names):
            raise ValueError(
                f"y has {len(names)} columns and the model has {len(self._target_names)} targets"
            )
        return Rows(inputs, targets, names if set(names) == set(self._target_names) else self._target_names)

    def _task_options(self) -> dict[str, Any]:
        loss = "squared_error" if self.loss is None else self.loss
        return {"task": "regress", "loss": loss, "class_weight": self.class_weight}


class MLPClassifier(ClassifierMixin, BaseMLP):
    __doc__ = f"A feedforward network that predicts classes, which `classes_` lists.\n{BaseMLP.__doc__}"

    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class; None for a row with no inputs at all."""
        probabilities = self._predict(X)
        places = self._places[probabilities.argmax(axis=1)]
        labels = np.asarray(self.classes_[places])
        is_empty = np.isnan(probabilities[:, 0])
        return np.where(is_empty, np.array(None), labels) if is_empty.any() else labels

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class, in the order of `classes_`."""
        return self._by_class(self._predict(X))

    def jacobian(self, X: Any) -> Floats:
        """Exact derivatives of the probabilities: rows by classes by columns of `X`."""
        return self._by_class(super().jacobian(X))

    def _by_class(self, values: Floats) -> Floats:
        """Values in the model's order of classes, put in that of `classes_`."""
        if self._places.tolist() == list(range(len(self.classes_))):
            return values
        ordered = np.zeros((len(values), len(self.classes_), *values.shape[2:]))
        ordered[:, self._places] = values
        return ordered

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of correct rows, among those that have a class."""
        probabilities = self._predict(X)
        rows = self._rows(Inputs(probabilities), y, reset=False)
        known = self._scored_rows(rows, probabilities)[:, 0]
        labels, indices = _arrays.classes(y)
        found = self._model.find_classes([str(label) for label in labels])
        actual = np.array([-1 if index is None else index for index in found], dtype=int)[indices[known]]
        weights = _arrays.weights(sample_weight, len(known))
        known_weights = None if weights is None else weights[known]
        predicted = probabilities[known].argmax(axis=1)
        return float(accuracy_score(actual, predicted, sample_weight=known_weights))

    def strict_score(self, X: Any, y: Any) -> float:
        """The share of correct rows: as `score`, but by the 40-20-40 rule with the one-output coding."""
        return self._fitted().accuracy(self._rows(_arrays.inputs(self, X, reset=False), y, reset=False))

    def _rows(self, inputs: Inputs, y: Any, *, reset: bool) -> Rows:
        labels, indices = _arrays.classes(y)
        if reset:
            if labels.dtype.kind == "f":
                check_classification_targets(labels[indices[indices >= 0]])
            self.classes_ = labels
            self._target_names = _arrays.target_names(y, 1)
        keys = _arrays.label_keys(labels)
        are_truths = labels.dtype.kind == "b"
        if all(isinstance(key, float) for key in keys) and not are_truths:
            return Rows(inputs, np.array([*keys, np.nan])[indices, None], self._target_names)
        texts = [str(label) for label in (labels if are_truths else keys)]
        return Rows(inputs, indices[:, None].astype(float), self._target_names, texts, are_truths)

    def _task_options(self) -> dict[str, Any]:
        if self.loss not in (None, "log_loss"):
            raise ValueError(f"loss: a classifier has no use for {self.loss!r}; leave it out")
        weights: Any = self.class_weight
        if isinstance(weights, dict):
            # Whole numbers are written as at the command line, so that the two give the same file.
            keys = {
                label: int(key) if isinstance(key, float) and key.is_integer() else key
                for label, key in zip(self.classes_, _arrays.label_keys(self.classes_), strict=True)
            }
            weights = {"given": {str(keys.get(label, label)): factor for label, factor in weights.items()}}
        elif weights not in (None, "balanced"):
            raise ValueError(f'class_weight: must be a dict, "balanced" or None, not {weights!r}')
        return {"task": "classify", "class_weight": weights}

    def _adopt(self, model: _marquardt.Model) -> None:
        super()._adopt(model)
        classes = model.classes()
        assert classes is not None, "a classifier fits only classes"
        if not hasattr(self, "classes_"):
            self.classes_ = _typed(classes.labels, classes.values if classes.numeric else None)
        # The model has its own order of labels, and lacks any class whose rows all had weight zero.
        places = {key: place for place, key in enumerate(_arrays.label_keys(self.classes_))}
        pairs = zip(classes.labels, classes.values, strict=True)
        self._places = np.array([places[label if label in places else value] for label, value in pairs])
        if classes.coding == "logits":
            self.out_activation_ = "logistic" if self.n_outputs_ == 1 else "softmax"


def _typed(labels: list[str], values: list[float] | None) -> NDArray[Any]:
    """A file's labels as text, or by their `values` as true and false, whole numbers or floats."""
    if values is None:
        return np.array(labels)
    if all(label.lower() in ("false", "true") for label in labels):
        return np.array(values, dtype=bool)
    return np.array([int(value) for value in values] if all(map(float.is_integer, values)) else values)
