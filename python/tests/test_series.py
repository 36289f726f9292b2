"""Time series and dynamic systems."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import command, public
from numpy.testing import assert_allclose, assert_array_equal
from test_export import call, compiled

from marquardt import NARX, load


def system(steps, seed, noise=0.02):
    """A damped second-order system whose input saturates."""
    random, y = np.random.default_rng(seed), np.zeros(steps)
    u = np.repeat(random.uniform(-2, 2, steps), 5)[:steps]
    for step in range(2, steps):
        y[step] = 1.4 * y[step - 1] - 0.6 * y[step - 2] + 0.3 * np.tanh(2 * u[step - 1])
    return u, y + random.normal(0, noise, steps)


def rmse(found, y):
    return np.sqrt(np.mean((found - y) ** 2))


@pytest.fixture(scope="module")
def model():
    return NARX().fit(*system(600, 0))


def test_a_free_run_follows_a_new_record_within_its_intervals(model):
    u, y = system(500, 1)
    run, (lower, upper) = model.simulate(u, y[:30]), model.simulate_interval(u, y[:30])
    assert_array_equal(run[:30], y[:30])
    assert rmse(run, y) < 0.06 < 0.2 < rmse(NARX(hidden_layer_sizes=()).fit(u, y).simulate(u, y[:30]), y)
    assert np.mean((lower <= y) & (y <= upper)) > 0.9
    assert model.errors(u, y).free_run == pytest.approx(model.estimate_.free_run, rel=0.5)


def test_files_pickles_and_threads_change_nothing(model, tmp_path):
    u, y = system(600, 0)
    model.save(tmp_path / "m.mq")
    for other in (load(tmp_path / "m.mq"), pickle.loads(pickle.dumps(model)), NARX(n_jobs=1).fit(u, y)):
        assert_array_equal(other.simulate(u, y[:30]), model.simulate(u, y[:30]))


def test_the_c_step_function_runs_as_simulate_does(model, tmp_path):
    (u, y), library, state = system(100, 2), compiled(model, tmp_path), np.zeros(200)
    for step in range(30):
        library.net_observe(state.ctypes, u[step:].ctypes, y[step:].ctypes)
    run = [
        call(lambda *ends: library.net_step(state.ctypes, *ends), u[step:], 1)[0] for step in range(30, 100)
    ]
    assert_allclose(run, model.simulate(u, y[:30])[30:], atol=1e-11)
    assert library.net_self_test() == 0


def test_no_lag_crosses_a_boundary_or_a_gap():
    """Exact decays from far apart starts: one step across a break would spoil the fit."""
    records = [start * 0.9 ** np.arange(length) for start, length in [(5, 30), (-8, 17), (12, 41)]]
    for y in (records, np.concatenate([np.r_[record, np.nan] for record in records])):
        assert_allclose(NARX(1).fit(None, y).forecast([10.0], 3), [9, 8.1, 7.29], rtol=1e-6)


def test_several_inputs_and_outputs_and_an_input_that_acts_at_once():
    u, y = np.random.default_rng(0).normal(size=(300, 2)), np.zeros((300, 2))
    for step in range(1, 300):
        y[step] = [0.5 * y[step - 1, 1] + u[step, 0], -0.7 * y[step - 1, 0] + u[step - 1, 1]]
    model = NARX().fit(u[:200], y[:200])
    assert model.input_lags_[0] == 0
    assert_allclose(model.simulate(u[200:], y[200:210]), y[200:], atol=1e-5)


def test_a_random_walk_gets_the_naive_forecast_and_intervals_that_keep_growing():
    y = np.cumsum(np.random.default_rng(0).normal(size=1500))
    model = NARX().fit(None, y)
    assert_allclose(model.forecast(y, 5), y[-1])
    lower, upper = model.forecast_interval(y, 25)
    assert_allclose((upper - lower)[[0, 24]], [3.92, 19.6], rtol=0.2)


def test_bad_records_are_named(model):
    u, y = system(100, 3)
    with pytest.raises(ValueError, match=r"row 100.*has 3 rows and the lags reach back 4"):
        NARX(4).fit([u, u[:3]], [y, y[:3]])
    with pytest.raises(ValueError, match="rows with targets before it"):
        model.simulate(u, y[:1])
    u[60] = np.nan
    with pytest.raises(ValueError, match=r'row 60, column "u".*missing'):
        model.simulate(u, y[:30])


def test_divergence_is_an_error():
    growing = 1.05 ** np.arange(60)
    with pytest.raises(ValueError, match="diverges"):
        NARX(1).fit(None, growing).forecast(growing, 500)


def test_the_command_reads_records_checks_time_and_forecasts(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    records = [system(steps, seed) for seed, steps in enumerate([150, 220])]
    table = pd.concat(
        pd.DataFrame({"run": f"R{len(u)}", "t": 0.5 * np.arange(len(u)), "u": u, "y": y}) for u, y in records
    )
    table.to_csv("log.csv", index=False)
    train = "train log.csv -t y --lags 2 --hidden 3 --sequence run --time t -o m.mq"
    assert "running free" in command(train)
    model = NARX(2, hidden_layer_sizes=3).fit(*zip(*records, strict=True))
    table.assign(y=table.y.where(table.t < 10)).to_csv("future.csv", index=False)
    found = pd.read_csv(io.StringIO(command("forecast m.mq future.csv --keep run --interval")))
    assert list(found) == ["run", "y", "y_lower", "y_upper"]
    assert_allclose(found.y, np.concatenate([model.simulate(u, y[:20])[20:] for u, y in records]), atol=1e-12)
    one_step = pd.read_csv(io.StringIO(command("predict m.mq log.csv")), skip_blank_lines=False).y
    assert_allclose(one_step, model.predict(*zip(*records, strict=True)), atol=1e-12)
    for rows, words in [
        ([*range(9), *range(10, 99)], "line 11.*2.000 usual steps"),
        ([1, 0, *range(2, 99)], "line 3.*no later"),
    ]:
        table.iloc[rows].to_csv("log.csv", index=False)
        with pytest.raises(Exception, match="status 1"):
            command(train)
        assert pd.Series(capfd.readouterr().err).str.contains(words).all()


def test_cascaded_tanks():
    train, test = (pd.read_csv(public(f"series/cascaded_tanks_{part}.csv")) for part in ("train", "test"))
    assert rmse(NARX().fit(train.u, train.y).simulate(test.u, test.y[:50])[50:], test.y[50:]) < 0.55


def test_no_skill_is_claimed_for_a_stock_index(tmp_path):
    summary = command(
        f"train {public('series/eustock.csv')} -t dax --ignore 1-3 --lags auto -o {tmp_path}/m.mq"
    )
    assert summary.count("no skill:") == 2
