"""Model files, shared with the command that pip installs."""

import io
from pathlib import Path

import pandas as pd
import pytest
from conftest import command
from numpy.testing import assert_array_equal

from marquardt import MLPRegressor, load


@pytest.mark.parametrize("target", ["quantity", "number", "text"])
def test_the_command_and_python_write_the_same_file(target, request, X, y, bands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = request.getfixturevalue("regressor" if target == "quantity" else "classifier")
    values, weights, flags = {
        "quantity": (y, None, ""),
        "number": (5 * bands, {5: 2}, "--task classify --class-weight 5=2"),
        "text": ([f"band {band}" for band in bands], "balanced", "--class-weight balanced"),
    }[target]
    inputs = pd.DataFrame(X, columns=["a", "b", "c"])
    table = inputs.assign(out=values)
    table.to_csv("rows.csv", index=False)
    model.set_params(class_weight=weights, random_state=3).fit(inputs, table["out"]).save("python.mq")
    command(
        f"train rows.csv -t out -o command.mq {flags} --seed 3 --hidden {model.hidden_layer_sizes[0]} "
        f"--solver {model.solver} --alpha {model.alpha} --max-iter {model.max_iter}"
    )
    assert Path("command.mq").read_bytes() == Path("python.mq").read_bytes()

    opened = load("command.mq")
    assert opened.get_params() == model.get_params()
    assert_array_equal(opened.predict(inputs), model.predict(inputs))
    printed = pd.read_csv(io.StringIO(command("predict python.mq rows.csv")), dtype=str)
    assert_array_equal(printed["out"].to_numpy().astype(table["out"].to_numpy().dtype), model.predict(inputs))


@pytest.mark.parametrize(
    ("given", "flags"),
    [
        ({"n_networks": 2, "smooth": True, "loss": "huber"}, "--networks 2 --smooth --loss huber"),
        (
            {"max_weights": 30, "raw_inputs": True, "log_target": True},
            "--max-weights 30 --raw-inputs --log-target",
        ),
    ],
)
def test_options_and_row_weights_mean_the_same_in_both(given, flags, X, y, bands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = pd.DataFrame(X, columns=["a", "b", "c"])
    table = inputs.assign(n=bands + 1, out=y + 2)
    table.to_csv("rows.csv", index=False)
    model = MLPRegressor(max_iter=10, **given).fit(inputs, table["out"], sample_weight=table["n"])
    command(f"train rows.csv -t out --weights n --max-iter 10 -o command.mq {flags}")
    opened = load("command.mq")
    assert_array_equal(opened.predict(inputs), model.predict(inputs))
    assert (opened.get_params(), opened.noise_) == (model.get_params(), model.noise_)


def test_bad_files_raise_ordinary_errors(regressor, X, y, tmp_path):
    path = tmp_path / "model.mq"
    with pytest.raises(FileNotFoundError, match=path.name):
        load(path)
    regressor.fit(X, y).save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=path.name):
        load(path)
