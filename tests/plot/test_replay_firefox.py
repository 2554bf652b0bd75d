"""The replay page, opened from a file in Firefox. Playwright cannot drive a stock Firefox."""

import os
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import neurosim as ns

# The driver leaves a socket open each time it finds that Firefox is not listening yet.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")


@pytest.fixture
def firefox(tmp_path):
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    program = os.environ.get("NEUROSIM_FIREFOX") or found
    if not program:
        pytest.skip("no Firefox on PATH; install it, or name it in NEUROSIM_FIREFOX")
    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=program, port=0, headless=True, gecko_log=log, workspace=str(tmp_path))
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=800)
        yield driver
    finally:
        driver.cleanup()


def test_it_draws_steps_explains_and_plays(firefox, overshoot, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def press(key):
        firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    board = ns.simulate(ns.hebb([[1] * 49]), "random", seed=0)
    ns.plot.replay([overshoot, board], file := tmp_path / "page.html")
    firefox.navigate(file.as_uri())
    Wait(firefox, 30).until(lambda _: find("main").get_attribute("aria-busy") is None)

    find("#time").clear()
    find("#time").send_keys(Keys.BACK_SPACE, "2", Keys.ENTER)
    assert "news from neuron 0 was still on its way" in find(".rise").text
    assert len(firefox.find_elements(By.CSS_SELECTOR, ".truth .message")) == 2
    assert find("#chart").rect["y"] + find("#chart").rect["height"] <= find("#controls").rect["y"]
    find(".truth canvas").click()
    assert find(".run + .run .belief figcaption").text == "What neuron 24 believes"

    find("#restart").click()
    press(Keys.SPACE)
    Wait(firefox, 30).until(lambda _: float(find("#time").get_property("value")) > 0.2)
    press(Keys.END)
    assert "fixed point" in find(".ending").text
