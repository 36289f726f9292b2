"""Estimators that a release pickled open whole, and give the answers that they gave then.

`released/N` holds pickles with models of format N. They are never written again.
"""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from marquardt import load


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("released/*/*.pickle")), ids=lambda path: path.stem
)
def test_a_pickle_gives_its_stored_predictions(path, tmp_path):
    X = pd.read_csv(path.parent / "rows.csv", dtype={"code": str, "flag": str, "step": "f4"})
    y, pickled = X.pop("y"), pickle.loads(path.read_bytes())
    pickled.save(tmp_path / "m.mq")
    for model in (pickled, load(tmp_path / "m.mq")):
        if path.stem == "narx":
            found = model.predict(X.x, y)[1:9]
        else:
            found = getattr(model, "predict_proba", model.predict)(X[:8])
        assert_allclose(found, json.loads((path.parent / "predictions.json").read_text())[path.stem], 1e-9)
