"""An estimator's parameters as the library's options, and back. The library checks their values."""

import json
import math
import numbers
import os
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from . import _marquardt
from ._progress import Observer

# scikit-learn's parameters that no solver here has a use for, with its defaults.
UNUSED = {
    "batch_size": "auto",
    "learning_rate": "constant",
    "power_t": 0.5,
    "shuffle": True,
    "nesterovs_momentum": True,
    "beta_1": 0.9,
    "beta_2": 0.999,
    "epsilon": 1e-8,
    "max_fun": 15000,
}

# Parameters of particular solvers, with the library's name for each.
SETTINGS = {
    "learning_rate_init": "learning_rate",
    "momentum": "momentum",
    "p0": "p0",
    "forgetting_factor": "forgetting_factor",
    "damping": "damping",
}

# For benchmarks: changes to the library's tuned numbers, such as "splits.folds=4", for every fit.
POLICY: list[str] = []

# Parameters that are "auto" when the library chooses, and those that it takes as they are.
_AUTO = ("hidden_layer_sizes", "n_networks", "solver", "alpha")
_PLAIN = (
    "activation",
    "max_weights",
    "smooth",
    "raw_inputs",
    "log_target",
    "goal",
    "max_iter",
    "max_time",
    "effort",
    "tol",
    "folds",
    "independent",
)

# More iterations than any fit takes; JSON has no infinity.
_ENDLESS = 2**31


class Run(NamedTuple):
    """How a fit is run, as opposed to what it fits."""

    observer: Observer | None
    threads: int | None
    policy: list[str]


def run(estimator: BaseEstimator, observer: Observer) -> Run:
    """How an estimator's fit is run."""
    return Run(observer if observer.is_needed else None, threads(estimator.n_jobs), POLICY)


def named(estimator: BaseEstimator, names: tuple[str, ...]) -> dict[str, Any]:
    """The options that have the `names` of parameters."""
    options = {name: getattr(estimator, name) for name in names}
    options |= {name: None for name in _AUTO if isinstance(options[name], str) and options[name] == "auto"}
    if options["solver"] in ("adam", "sgd"):
        raise ValueError(
            f'solver: Marquardt has no "{options["solver"]}"; use solver="auto", which needs no tuning'
        )
    if isinstance(options["hidden_layer_sizes"], numbers.Integral):
        options["hidden_layer_sizes"] = [options["hidden_layer_sizes"]]
    return options


def of(estimator: BaseEstimator, *, has_validation: bool) -> dict[str, Any]:
    """The options for a fit; `has_validation` says that the user gave rows to validate on."""
    options = named(estimator, _AUTO + _PLAIN)
    if options["activation"] == "identity":
        # Linear layers multiply out to one.
        options |= {"activation": "tanh", "hidden_layer_sizes": []}
    if estimator.early_stopping and not has_validation:
        options["validation_fraction"] = estimator.validation_fraction
    patience = _ENDLESS if estimator.n_iter_no_change == math.inf else estimator.n_iter_no_change
    # The library's own complaint would call this "patience".
    if patience is not None and not (isinstance(patience, numbers.Integral) and int(patience) > 0):
        raise ValueError(f"n_iter_no_change: must be a whole number from 1, not {patience!r}")
    options["settings"] = {SETTINGS[name]: getattr(estimator, name) for name in _used_settings(estimator)}
    options["classic"] = estimator.classic or {}
    return options | {"patience": patience, "seed": seed(estimator.random_state)}


def _used_settings(estimator: BaseEstimator) -> list[str]:
    """The parameters of particular solvers that the estimator's own has a use for."""
    used = _marquardt.solver_settings(str(estimator.solver))
    return [name for name, setting in SETTINGS.items() if setting in used]


def columns(estimator: BaseEstimator, declared: list[int]) -> dict[str, Any]:
    """What the parameters say of the columns. `declared` are the places of any with a categorical type."""

    def name(key: Any) -> str:
        if isinstance(key, str):
            return key
        if not (isinstance(key, numbers.Integral) and 0 <= int(key) < estimator.n_features_in_):
            raise ValueError(f"categorical: {key!r} is neither a column's name nor its index from 0")
        return str(estimator.feature_names_in_[key]) if hasattr(estimator, "feature_names_in_") else f"x{key}"

    return {
        "categorical": [name(key) for key in _listed(estimator.categorical) + declared],
        "missing": texts(estimator.missing),
        "allow_codes": estimator.allow_codes,
    }


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return [value] if np.isscalar(value) else list(value)


def texts(sentinels: Any) -> list[str]:
    """None, one sentinel or several, as the command line would give them."""
    return [str(sentinel) for sentinel in _listed(sentinels)]


def parameters(options: dict[str, Any]) -> dict[str, Any]:
    """The parameters that would give these options."""
    found = {name: options[name] for name in _AUTO + _PLAIN if options[name] is not None}
    if "hidden_layer_sizes" in found:
        found["hidden_layer_sizes"] = tuple(found["hidden_layer_sizes"])
    if options["loss"] != "squared_error":
        found["loss"] = options["loss"]
    if options["validation_fraction"] is not None:
        found |= {"early_stopping": True, "validation_fraction": options["validation_fraction"]}
    found |= {name: options["settings"][setting] for name, setting in SETTINGS.items()}
    classic = {name: value for name, value in options["classic"].items() if value and value != "logits"}
    found["classic"] = classic or None
    found |= {
        name: value for name, value in options["columns"].items() if value and name != "keep_identifiers"
    }
    return found | {"random_state": options["seed"], "n_iter_no_change": options["patience"]}


def unused(estimator: BaseEstimator) -> list[str]:
    """The parameters that the user set to no effect."""
    idle = {name: None for name in SETTINGS if name not in _used_settings(estimator)}
    return [name for name, default in (UNUSED | idle).items() if getattr(estimator, name) != default]


def to_json(options: dict[str, Any]) -> str:
    """Options as JSON, with NumPy's numbers and any kind of sequence made plain."""

    def entry(name: str, value: Any) -> str:
        try:
            return f'"{name}":{json.dumps(value, allow_nan=False, default=_plain)}'
        except (TypeError, ValueError):
            raise ValueError(f"{name}: {value!r} cannot be used; numbers must be real and finite") from None

    return "{" + ",".join(entry(name, value) for name, value in options.items()) + "}"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


def threads(n_jobs: int | None) -> int | None:
    """A limit on threads, from joblib's convention that -1 is all cores and -2 all but one."""
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(
            f"n_jobs: must be a whole number other than 0, or None for all cores, not {n_jobs!r}"
        )
    return n_jobs if n_jobs > 0 else max((os.cpu_count() or 1) + 1 + n_jobs, 1)


def seed(random_state: Any) -> int:
    """The library's seed for a `random_state`."""
    # None draws on the system, so that NumPy's global generator is never touched.
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    if isinstance(random_state, numbers.Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    raise ValueError(
        f"random_state: must be a whole number from 0, None or a RandomState, not {random_state!r}"
    )
