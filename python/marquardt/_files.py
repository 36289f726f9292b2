"""What every fitted model can write: its own file, exports and reports."""

import html
from os import PathLike
from typing import Literal

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _marquardt

Path = str | PathLike[str]


class Report:
    """A page of HTML, which a notebook shows inline."""

    def __init__(self, page: str) -> None:
        self.html = page

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        style = "width:100%;height:900px;border:0"
        return f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="{style}"></iframe>'


class Fitted(BaseEstimator):
    """An estimator that holds one of the library's models once it is fitted."""

    _model: _marquardt.Model

    def save(self, path: Path) -> None:
        """Write a model file, which `marquardt.load`, the command line and the Rust library open."""
        self._fitted().save(path)

    def export(
        self,
        path: Path,
        to: Literal["c", "onnx", "python", "matlab", "rust", "json", "xlsx"],
        *,
        name: str | None = None,
        float: bool = False,
        derivatives: bool = False,
    ) -> str:
        """Write the model in a form that takes raw inputs and gives what `predict` or `predict_proba` gives.

        `name` begins C's names. `float` asks for single precision in C, Rust and ONNX, and `derivatives`
        for a Jacobian in C. Returns a sentence on the memory and operations that a call needs.
        """
        return self._fitted().export(path, to, name, float, derivatives)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _fitted(self) -> _marquardt.Model:
        if "_model" not in vars(self):
            check_is_fitted(self)
        return self._model
