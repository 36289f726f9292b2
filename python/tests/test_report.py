"""Reports, as a browser shows them."""

import shutil

import numpy as np
import pytest
from conftest import command, mixed_frame
from playwright.sync_api import sync_playwright

from marquardt import NARX, MLPClassifier, MLPRegressor

HOSTILE = "<img src=x onerror=alert(1)></svg></style>" + "long" * 20


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def numbers(path):
    X, y = mixed_frame()
    X, y = X.rename(columns={"angle": HOSTILE}), y.rename(f"{HOSTILE}!")
    MLPRegressor((4,)).fit(X, y).report(path, X, y)
    return [
        "Predicted against actual",
        "Residuals",
        "Do the intervals hold?",
        HOSTILE,
        "Training error",
        "Loss",
    ]


def classes(path):
    X, y = mixed_frame()
    labels = np.array(["low", "middle", HOSTILE])[np.digitize(y, [3.8, 4.6])]
    MLPClassifier((4,)).fit(X, labels).report(path, X, labels)
    return ["Confusion", "ROC", "Calibration", "Influence", HOSTILE]


def curve(path):
    x = np.linspace(0, 6, 80)[:, None]
    y = np.sin(x[:, 0]) + np.random.default_rng(0).normal(0, 0.1, 80)
    MLPRegressor((3,)).fit(x, y).report(path, x, y)
    return ["its 95% interval, over the data"]


def series(path):
    y = np.sin(0.3 * np.arange(200)) + np.random.default_rng(0).normal(0, 0.05, 200)
    NARX().fit(None, y).report(path, None, y)
    return ["Running free", "one step ahead", "naive"]


def comparison(path):
    path.with_suffix(".csv").write_text(command("example --rows 60"))
    command(f"compare {path.with_suffix('.csv')} -t range_m --solvers lm,scg --max-iter 20 --report {path}")
    return ["scg", "Loss against time", "time to a goal"]


@pytest.mark.parametrize("write", [numbers, classes, curve, series, comparison])
def test_the_page_shows_its_parts_fits_a_phone_and_loads_nothing(write, browser, tmp_path):
    words, page, events = write(tmp_path / "page.html"), browser.new_page(), []
    for event in ("request", "console", "dialog"):
        page.on(event, lambda found: events.append(found))
    page.goto((tmp_path / "page.html").as_uri())
    assert [word for word in words if word not in page.inner_text("main")] == []
    assert len(events) == 1
    assert page.locator("img, script").count() == 0
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    drawn = (
        "svg => [...svg.querySelectorAll('g:has(.line, .dots, .beads)')].some(g => g.getBBox().width > 20)"
    )
    assert all(chart.evaluate(drawn) for chart in page.locator("svg").all()[:3])


def test_many_rows_make_no_larger_page_and_a_notebook_gets_a_frame(regressor, tall):
    report = regressor.set_params(max_iter=3).fit(*tall).report(None, *tall)
    assert len(report.html) < 200_000
    assert report._repr_html_().startswith("<iframe sandbox")
