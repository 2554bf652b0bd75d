import pytest
from matplotlib.figure import Figure

from neurosim.plot.replay_page import replay


@pytest.fixture
def ax():
    """Axes that are drawn once the test is over."""
    figure = Figure(layout="constrained")
    yield figure.subplots()
    figure.draw_without_rendering()


@pytest.fixture
def show(page, tmp_path):
    def show(runs, **options):
        replay(runs, tmp_path / "page.html", **options)
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_selector("main:not([aria-busy])")

    return show
