"""What the regressor and the classifier share."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from . import _arrays, _columns, _marquardt, _options
from ._arrays import Inputs, Rows
from ._columns import Floats
from ._files import Fitted, Path, Report
from ._progress import Observer, Progress, warn_if_unfinished
from ._trust import Influence, estimate_of, warn_of


class Network(NamedTuple):
    """One of a model's networks, from its `inputs` to raw targets, their logarithms, or logits."""

    coefs: list[Floats]
    intercepts: list[Floats]
    share: float
    """Its weight in the model's average."""
    inputs: list[str]
    """A formula for each row of `coefs[0]`: a column's name, `asinh` of a column that is transformed, or
    `ramp(v, a, b)`, which climbs from −1 to 1 as `v` goes from `a` to `b` and is flat elsewhere."""


class BaseMLP(Fitted):
    """
    Parameters
    ----------
    hidden_layer_sizes : sequence of int or "auto", default="auto"
        Units in each hidden layer; `()` gives a linear model. Naming layers or a solver gives one plain
        network; otherwise the model is an average of unlike ones, sized from the data.
    activation : {"tanh", "logistic", "half-logistic", "relu", "softplus", "silu", "identity"}, default="tanh"
    solver : str, default="auto"
        The optimizer, such as "lm" or "lbfgs". A named one is never replaced.
    alpha : float or "auto", default="auto"
        Weight decay, by scikit-learn's formula on the standardised data; "auto" sets it from the evidence.
    n_networks : int or "auto", default="auto"
        How many networks are averaged.
    max_weights : int, optional
        Give the best single network that has at most this many weights.
    smooth : bool, default=False
        Give a model whose derivatives are continuous.
    raw_inputs : bool, default=False
        Never take inputs in logarithms, or compress their outliers.
    log_target : bool, default=False
        For the regressor, fit the logarithm of `y`, so that predictions are positive and errors relative.
    categorical : list of str or int, optional
        Inputs that hold categories though they look like numbers, by name or by index. Text needs no listing.
    missing : value or list, optional
        Sentinels: values that stand for missing ones, such as -999, besides NaN, None and masked cells.
    allow_codes : bool, default=False
        Take values that look like sentinels as true ones, instead of stopping.
    unknown : {"missing", "error"}, default="missing"
        Whether a category that training never saw is taken as missing, with a warning, or is an error.
        It may be changed after `fit`.
    folds : int, optional
        Estimate the error on new data by training afresh on this many folds; 0 never trains afresh for it.
    independent : bool, default=False
        Take the rows as independent, even if their dates or errors show an order in time.
    goal : float, optional
        Stop at this training loss: mean squared error in the units of `y`, or mean log-loss.
    max_iter, max_time, tol : optional
        Stop after so many iterations or seconds, or once ten iterations gain less than the share `tol`.
    effort : float, optional
        A factor on the work that the size of the data usually sets. More may give a better model.
    early_stopping : bool, default=False
        Stop when the loss on `validation_fraction` of the rows has not improved for `n_iter_no_change`
        iterations, and keep the best weights. Giving `fit` its `X_val` and `y_val` does so with those.
    random_state : int, RandomState or None, default=0
    warm_start : bool, default=False
        Go on from the last fit's scaling and weights.
    n_jobs : int, optional
        The most threads; by default all cores. The result is the same for any number.
    verbose : bool, default=False
        Show a progress bar.
    callback : callable, optional
        Receives a `Progress` after each iteration, and stops the fit by returning true.
    class_weight : dict or "balanced", optional
        For the classifier, a factor on each class's rows.
    loss : {"squared_error", "huber"}, optional
        For the regressor, how errors are counted; "huber" resists outliers.
    learning_rate_init, momentum : float, optional
        The step length of "incremental-descent"; the momentum of that and of "steepest-descent".
    p0, forgetting_factor : float, optional
        The start of the inverse curvature in "incremental-levenberg", and its first forgetting factor.
    damping : float, optional
        The first damping of the Levenberg and Marquardt solvers, and of "scg".
    classic : dict, optional
        The ways of the papers' programs, such as `{"class_coding": "one-output", "start_range": 0.5}`.
        docs/classic.md lists the keys.

    scikit-learn's other parameters are accepted; `fit` warns of those that were set and had no use.

    Attributes
    ----------
    estimate_ : Estimate or None
        The error to expect on new data. None if no rows were held out, as with a given `alpha` or `goal`.
    loss_ : float
        On the training rows, as `goal` is given.
    noise_ : float, array or None
        The standard deviation of each target's noise: in its units, or with `log_target` as a share.
        None for classes, and unless the evidence set the decay.
    effective_weights_ : float or None
        How many weights the data determine, on average over the networks that the evidence tuned.
    alpha_ : float
        The weight decay; if the evidence set it, a typical value. This and the record of training below
        are those of the best network.
    loss_curve_ : list of float
        The loss after each iteration.
    history_ : dict of str to array
        The iteration, loss, validation loss, evaluations and seconds, from the start on.
    best_loss_ : float
        The lowest loss in `history_`.
    n_iter_, t_ : int
        The iterations, and those times the training rows.
    solver_ : str
        The method that ran.
    stop_reason_ : str
        Such as "goal", "small_decrease", "validation" or "max_iter".
    gradient_error_ : float or None
        The result of `classic={"check_gradient": True}`.
    coefs_, intercepts_ : list of array
        Each layer's weights and biases, which apply to raw inputs. Only for one plain network.
    networks_ : list of Network
        The weights, share and inputs of each network, the best first.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if `X` had names.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int | Literal["auto"] = "auto",
        activation: str = "tanh",
        *,
        solver: str = "auto",
        alpha: float | Literal["auto"] = "auto",
        n_networks: int | Literal["auto"] = "auto",
        max_weights: int | None = None,
        smooth: bool = False,
        raw_inputs: bool = False,
        log_target: bool = False,
        categorical: Sequence[str | int] | None = None,
        missing: Sequence[float | str] | float | str | None = None,
        allow_codes: bool = False,
        unknown: Literal["missing", "error"] = "missing",
        folds: int | None = None,
        independent: bool = False,
        goal: float | None = None,
        max_iter: int | None = None,
        max_time: float | None = None,
        effort: float | None = None,
        tol: float | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
        callback: Callable[[Progress], object] | None = None,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        loss: str | None = None,
        learning_rate_init: float | None = None,
        momentum: float | None = None,
        p0: float | None = None,
        forgetting_factor: float | None = None,
        damping: float | None = None,
        classic: dict[str, Any] | None = None,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        power_t: float = 0.5,
        shuffle: bool = True,
        nesterovs_momentum: bool = True,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        max_fun: int = 15000,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.n_networks = n_networks
        self.max_weights = max_weights
        self.smooth = smooth
        self.raw_inputs = raw_inputs
        self.log_target = log_target
        self.categorical = categorical
        self.missing = missing
        self.allow_codes = allow_codes
        self.unknown = unknown
        self.folds = folds
        self.independent = independent
        self.goal = goal
        self.max_iter = max_iter
        self.max_time = max_time
        self.effort = effort
        self.tol = tol
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.callback = callback
        self.class_weight = class_weight
        self.loss = loss
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.p0 = p0
        self.forgetting_factor = forgetting_factor
        self.damping = damping
        self.classic = classic
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.power_t = power_t
        self.shuffle = shuffle
        self.nesterovs_momentum = nesterovs_momentum
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.max_fun = max_fun

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Train on rows `X` with targets `y`. There is no need to scale either.

        A row with `sample_weight` 2 counts as listed twice. With `groups`, the error is measured on unseen
        groups, and with `time` (numbers or dates), on later rows. With `X_val` and `y_val`, training stops
        when their loss no longer improves. After Ctrl-C the estimator holds its best weights so far.
        """
        before = dict(vars(self))
        observer = Observer(self.callback, verbose=self.verbose)
        try:
            start = before.get("_model") if self.warm_start else None
            rows, validation, options = self._problem(X, y, sample_weight, X_val, y_val, reset=start is None)
            rows.groups = None if groups is None else _columns.cells(groups)
            rows.time = None if time is None else _columns.cells(time)
            run = _options.run(self, observer)
            model, interruption = _marquardt.fit(rows, validation, _options.to_json(options), start, run)
        except BaseException:
            # Otherwise the last model would be left with this call's names and classes.
            self.__dict__ = before
            raise
        self._adopt(model)
        for name, reason in model.columns().left_out:
            warnings.warn(f"Column {name!r} is left out ({reason})", stacklevel=2)
        training = model.training()
        observer.finish(training)
        if interruption is not None:
            raise interruption
        if unused := _options.unused(self):
            warnings.warn(f"Marquardt had no use for {', '.join(unused)}; they can be left out", stacklevel=2)
        has_limit = any(limit is not None for limit in (self.max_iter, self.max_time, self.goal))
        warn_if_unfinished(training, has_limit)
        return self

    def flags(self, X: Any) -> NDArray[np.str_]:
        """Why each row's prediction is not to be trusted, or "" if there is no reason.

        "range": an input is outside its training range. "far": the inputs are together unlike any training
        row's. "gap": a value is missing where training had none missing, or is a category that it never saw.
        "empty": the row has no inputs at all.
        """
        values, flags = self._fitted().predict(*self._inputs_and_threads(X))
        if flags is None:
            places = np.zeros(len(values), np.uint8)
        else:
            places, _ = flags
        return np.array(["", *_marquardt.FLAGS])[places]

    def jacobian(self, X: Any) -> Floats:
        """Exact derivatives, rows by targets (or classes) by columns of `X`, in the user's units."""
        slopes = self._fitted().jacobian(*self._inputs_and_threads(X))
        columns = self._model.columns()
        offered = columns.offered
        if len(offered) == slopes.shape[2]:
            return slopes
        padded = np.zeros((*slopes.shape[:2], len(offered)))
        padded[:, :, [offered.index(name) for name in columns.inputs]] = slopes
        return padded

    def influence(self, X: Any) -> Influence:
        """Rank the inputs by how much they move the predictions on these rows."""
        ranking, dependent = self._fitted().influence(*self._inputs_and_threads(X))
        return Influence(dict(ranking), dependent)

    def report(self, path: Path | None, X: Any, y: Any) -> Report:
        """Write a page that shows the model and how it does on these rows. A notebook shows it inline."""
        model = self._fitted()
        inputs, _ = self._inputs_and_threads(X)
        return Report(model.report(path, self._rows(inputs, y, reset=False)))

    @property
    def networks_(self) -> list[Network]:
        """The networks whose predictions the model averages."""
        model = self._fitted()
        return [
            Network([weights for weights, _ in layers], [biases for _, biases in layers], share, inputs)
            for layers, share, inputs in zip(model.layers(), model.shares(), model.inputs(), strict=True)
        ]

    @property
    def coefs_(self) -> list[Floats]:
        """Each layer's weights, inputs by units, in the user's units."""
        return self._only_network().coefs

    @property
    def intercepts_(self) -> list[Floats]:
        """Each layer's biases, in the user's units."""
        return self._only_network().intercepts

    @property
    def validation_scores_(self) -> None:
        """None without validation, as in scikit-learn. With it, see `history_["validation_loss"]`."""
        self._fitted()
        if not np.isnan(self.history_["validation_loss"]).all():
            raise AttributeError(
                'Marquardt validates on the loss, not on the score; use history_["validation_loss"]'
            )

    best_validation_score_ = validation_scores_

    @property
    def partial_fit(self) -> NoReturn:
        """Not offered: these optimizers need all the rows at once."""
        raise AttributeError(
            "Marquardt has no partial_fit; set warm_start=True and call fit with all rows so far"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _problem(
        self, X: Any, y: Any, sample_weight: Any, X_val: Any, y_val: Any, *, reset: bool
    ) -> tuple[Rows, Rows | None, dict[str, Any]]:
        """The training rows, the validation rows and the options."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val go together; give both")
        inputs = _arrays.inputs(self, X, reset=reset)
        if hasattr(self, "feature_names_in_"):
            inputs = inputs._replace(names=list(self.feature_names_in_))
        rows = self._rows(inputs, y, reset=reset)
        rows.weights = _arrays.weights(sample_weight, len(rows.targets))
        columns = {"columns": _options.columns(self, _arrays.declared_categories(X))}
        validation = None
        if X_val is not None:
            validation = self._rows(_arrays.inputs(self, X_val, reset=False), y_val, reset=False)
        options = _options.of(self, has_validation=validation is not None) | columns | self._task_options()
        return rows, validation, options

    def _rows(self, inputs: Inputs, y: Any, *, reset: bool) -> Rows:
        """Join inputs with targets; with `reset`, learn what the targets are."""
        raise NotImplementedError

    def _task_options(self) -> dict[str, Any]:
        raise NotImplementedError

    def _adopt(self, model: _marquardt.Model) -> None:
        """Set the fitted attributes from a model."""
        training = model.training()
        self._model = model
        self._target_names = model.columns().targets
        self.estimate_ = estimate_of(model)
        noise, self.effective_weights_ = model.evidence()
        self.noise_ = np.array(noise) if len(noise) > 1 else next(iter(noise), None)
        self.alpha_ = training.alpha
        self.history_ = {name: np.array(figures) for name, figures in training.history}
        self.loss_ = training.loss
        self.loss_curve_: list[float] = self.history_["loss"][1:].tolist()
        self.n_iter_ = training.iterations
        self.best_loss_ = float(self.history_["loss"].min())
        self.t_ = training.iterations * training.rows
        self.n_layers_ = len(training.layers) + 1
        self.n_outputs_ = training.layers[-1]
        self.solver_ = training.solver
        self.stop_reason_ = training.stop_reason
        self.gradient_error_ = training.gradient_error
        self.out_activation_ = training.output_activation or "identity"

    def _only_network(self) -> Network:
        if reason := _why_not_plain(self._fitted()):
            raise AttributeError(
                f"this model {reason}, so it has no coefs_ or intercepts_; "
                "networks_ has each network's weights and says what its inputs are"
            )
        return self.networks_[0]

    def _scored_rows(self, rows: Rows, predicted: Floats) -> NDArray[np.bool_]:
        """For each row and target, whether it has both a true value and a prediction."""
        if len(rows.targets) != len(predicted):
            raise ValueError(f"X has {len(predicted)} rows and y has {len(rows.targets)}; make them equal")
        known: NDArray[np.bool_] = self._model.known_targets(rows) & ~np.isnan(predicted[:, :1])
        return known

    def _inputs_and_threads(self, X: Any) -> tuple[Inputs, int | None]:
        return _arrays.inputs(self, X, reset=False), _options.threads(self.n_jobs)

    def _predict(self, X: Any) -> Floats:
        return warn_of(*self._fitted().predict(*self._inputs_and_threads(X)))


def _why_not_plain(model: _marquardt.Model) -> str | None:
    """What keeps a model from being one network that leads from raw inputs to raw targets."""
    columns = model.columns()
    if len(model.shares()) > 1:
        return "averages several networks"
    if not model.is_dense():
        return "is a network of basis functions or rules"
    if columns.are_encoded:
        return "makes its own inputs of the columns: ramps, categories or gaps"
    if columns.transformed:
        return f"transforms the column {columns.transformed[0]!r}"
    return None
