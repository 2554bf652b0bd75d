"""The replay page, driven in Chromium. The fixture fails a test on any error or request."""

import re
import types

import numpy as np
import pytest
from playwright.sync_api import expect

import neurosim as ns
from neurosim.plot.replay_page import extent, mail, replay

CELLS = """(canvas, [rows, columns]) => {
  const pen = canvas.getContext("2d");
  const cell = Math.floor(Math.min((canvas.width - 8) / columns, (canvas.height - 8) / rows));
  const [left, top] = [(canvas.width - cell * columns) / 2, (canvas.height - cell * rows) / 2];
  return Array.from({ length: rows * columns }, (_, k) => {
    const x = left + cell * ((k % columns) + 0.5);
    const y = top + cell * (Math.floor(k / columns) + 0.81);
    return pen.getImageData(x, y, 1, 1).data[0];
  });
}"""  # the red of each cell, between the marks at its middle and those at its edge
REDS = {0x1A: 1, 0xF2: -1, 0xB4: 0}


@pytest.fixture
def show(page, tmp_path):
    def show(runs, **options):
        replay(runs, tmp_path / "page.html", **options)
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_selector("main:not([aria-busy])")

    return show


def enter(page, field, value):
    page.eval_on_selector(
        field, "(e, value) => { e.value = value; e.dispatchEvent(new Event('change')) }", str(value)
    )


def now(page):
    return float(page.input_value("#time"))


def drawn(page, figure):
    values = page.locator(f"{figure} .neuron > .value").all_text_contents()
    return [{"+": 1, "\N{MINUS SIGN}": -1, "?": 0}[value] for value in values]


def painted(page, figure, shape):
    return [REDS[red] for red in page.eval_on_selector(f"{figure} canvas", CELLS, shape)]


def believed(run, neuron, time):
    """From the log of messages alone; 0 for a neuron that is not heard."""
    view = run.start * (run.network.weights[neuron] != 0)
    heard = run.messages.query("receiver == @neuron and fate == 'arrived' and arrived <= @time")
    for message in heard.sort_values("arrived", kind="stable").itertuples():
        view[message.sender] = message.value
    view[neuron] = run.states(time).iloc[0, neuron]
    return view.tolist()


def tangle(size, **options):
    weights = np.triu(np.random.default_rng(0).integers(-1, 2, (size, size)), 1)
    return ns.Network(weights + weights.T, **options)


def test_stepping_by_mouse_and_keyboard_visits_every_event(page, show, overshoot):
    show(overshoot)
    assert drawn(page, ".truth") == [1, 1]
    for time in (1, 2, 3, 4, 5, 7):
        page.click("#next")
        assert now(page) == time
        assert drawn(page, ".truth") == overshoot.states(time).iloc[0].tolist()
    expect(page.locator(".event")).to_contain_text("Neuron 1 heard that neuron 0 is +")
    expect(page.locator(".ending")).to_contain_text("fixed point")
    for key, time in [("ArrowLeft", 5), ("Home", 0), ("ArrowRight", 1), ("End", 7.5)]:
        page.keyboard.press(key)
        assert now(page) == time
    page.select_option("#stride", "flip")
    for time in (5, 2, 1, 0):
        page.click("#back")
        assert now(page) == time


def test_it_plays_pauses_and_scrubs(page, show, overshoot):
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    show(overshoot)
    page.keyboard.press("Space")
    page.clock.run_for(1000)
    page.get_by_role("button", name="Pause").click()
    paused = now(page)
    page.clock.run_for(1000)
    assert 0 < paused == now(page) < 1
    page.select_option("#speed", "4")
    page.click("#play")
    page.clock.run_for(3000)
    assert (now(page), page.inner_text("#play")) == (7.5, "Play")

    page.click("#scrubber")  # in its middle
    assert now(page) == pytest.approx(3.75, abs=0.02)  # three pixels
    page.keyboard.press("PageDown")
    assert now(page) == pytest.approx(3.75 + 7.5 / 20, abs=0.02)


def test_a_message_travels_from_its_sender_and_a_lost_one_leaves_a_cross(page, show, pair):
    def x(selector):
        box = page.locator(f".truth {selector}").bounding_box()
        return box["x"] + box["width"] / 2

    show(ns.simulate(pair, "++", clock=ns.Order([0]), links=ns.Links(delay=2)))
    places = [x(".neuron > .body >> nth=0")]
    for time in (1, 2, 3):
        enter(page, "#time", time)
        places.append(x(".message > .body"))
    assert (np.diff([*places, x(".neuron > .body >> nth=1")]) > 0).all()
    expect(page.locator("#legend")).to_contain_text("a message, carrying its sender")

    show(ns.simulate(pair, "++", clock=ns.Order([0, 1], [1, 4]), links=ns.Links(2, loss=1)))
    for time, dots, crosses in [(0.5, 0, 0), (1.5, 1, 0), (3.5, 0, 1), (6, 0, 2)]:
        enter(page, "#time", time)
        assert page.locator(".truth .message").count() == dots
        assert page.locator(".truth .cross").count() == crosses
    expect(page.locator(".ending")).to_contain_text("stale")


def test_an_idle_wake_shows_though_only_flips_were_recorded(page, show, pair):
    show(ns.simulate(pair, "++", clock=ns.Order([0, 1]), until=3, stop_early=False))
    enter(page, "#time", 2)
    expect(page.locator(".event")).to_contain_text("Neuron 1 woke, saw a field of +1 and stayed")
    assert page.get_attribute(".truth .awake", "aria-label") == "neuron 1: +"


def test_clicking_a_rise_explains_it(page, show, overshoot):
    show(overshoot)
    box = page.locator("#chart .rise-mark").bounding_box()
    page.mouse.click(box["x"] + 2, box["y"] + 5)
    assert now(page) == 2
    expect(page.locator(".rise")).to_contain_text("news from neuron 0 was still on its way")
    page.keyboard.press("End")
    expect(page.locator(".rise")).to_be_hidden()
    page.click("#rises summary")
    page.click("#rises li button")
    page.click("#zoom-in")
    mark, cursor = (
        page.locator(f"#chart .{part}").bounding_box() for part in ("rise-mark", "cursor")
    )
    assert now(page) == 2 and mark["x"] < cursor["x"] < mark["x"] + mark["width"]


@pytest.mark.parametrize("shape", [(6,), (7, 7)])
@pytest.mark.parametrize(
    "links",
    [ns.Links(1, 0.3), ns.Links(ns.Exponential(2), 0.2, "wake")],
    ids=["lossy", "overtaking"],
)
def test_a_view_is_what_the_message_log_says(page, show, shape, links):
    network = tangle(np.prod(shape), shape=shape)
    options = {"links": links, "temperature": 3, "until": 8, "seed": 0}
    show(ns.simulate(network, "random", **options))
    logged = ns.simulate(network, "random", record="messages", **options)
    read = drawn if len(shape) == 1 else lambda page, figure: painted(page, figure, shape)
    mistakes = 0
    for neuron in (0, 4):
        enter(page, "#neuron", neuron)
        arrivals = logged.messages.query("receiver == @neuron")["arrived"].dropna()
        for time in (0, *arrivals.iloc[:: len(arrivals) // 4 + 1], 8):
            enter(page, "#time", time)
            truth, view = logged.states(time).iloc[0].tolist(), believed(logged, neuron, time)
            assert (read(page, ".truth"), read(page, ".belief")) == (truth, view)
            wrong = sum(a == -b for a, b in zip(truth, view, strict=True))
            assert ("is wrong about" in page.inner_text(".view")) == bool(wrong)
            mistakes += wrong
    assert mistakes


def test_a_neuron_is_chosen_by_mouse_or_keyboard_in_a_grid_and_a_graph(page, show):
    show(ns.simulate(tangle(9, shape=(3, 3)), "random"))
    caption = page.locator(".belief figcaption")
    page.click(".truth canvas")
    expect(caption).to_have_text("What neuron 4 believes")
    for key in ("Enter", "ArrowUp", "ArrowRight"):
        page.keyboard.press(key)
    expect(caption).to_have_text("What neuron 2 believes")
    assert now(page) == 0
    page.keyboard.press("Escape")
    expect(caption).to_be_hidden()

    page.get_by_role("button", name="graph").click()
    page.click(".truth .neuron > .body >> nth=7")
    expect(caption).to_have_text("What neuron 7 believes")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(caption).to_have_text("What neuron 8 believes")


def test_two_runs_share_the_time(page, show, pair, overshoot):
    cycle = ns.simulate(pair, "++", clock=ns.Synchronous())
    show({"late": overshoot, "together": cycle})
    for time in (2, 7):
        enter(page, "#time", time)
        for name, run in [("late", overshoot), ("together", cycle)]:
            assert drawn(page, f"[aria-label={name}] .truth") == run.states(time).iloc[0].tolist()
    first, second = (panel.bounding_box() for panel in page.locator(".run").all())
    assert first["y"] == second["y"] and first["x"] + first["width"] <= second["x"]


def test_a_half_made_tour_has_only_the_legs_that_its_state_gives(page, show):
    def legs(kind):
        return page.get_attribute(f".truth .leg.{kind}", "d").count("M")

    def build(sim):
        for city, stop in [(2, 2), (3, 3), (0, 2)]:
            yield sim.env.timeout(1)
            sim.flip(4 * city + stop)

    network = ns.Network(np.zeros((16, 16)), units="binary", shape=(4, 4), tie="keep")
    run = ns.simulate(network, np.diag([1, 1, 0, 0]), processes=build)
    show(run, cities=[[0, 0], [1, 0], [1, 1], [0, 1]])
    for time, firm, doubtful, remark in [
        (0, 1, 0, "Not a tour: 2 cities left out, 2 stops empty."),
        (2, 4, 0, "A complete tour."),
        (3, 0, 4, "Not a tour: 1 city repeated, 1 stop shared."),
    ]:
        enter(page, "#time", time)
        assert (legs("firm"), legs("doubtful")) == (firm, doubtful)
        assert page.inner_text(".truth .remark") == remark
    page.click(".truth .city > .body >> nth=3")
    expect(page.locator(".belief figcaption")).to_contain_text("3 at stop 3")


def test_a_thinned_page_says_so_and_shows_only_what_it_knows(page, show, monkeypatch):
    monkeypatch.setattr(extent, "MOST_FLIPS", 50)
    monkeypatch.setattr(mail, "_ROOM", 100)
    network = tangle(49, shape=(7, 7))
    run = ns.simulate(network, "random", links=ns.Links(1), temperature=3, until=300, seed=0)
    show(run)
    expect(page.locator(".note")).to_contain_text(
        re.compile("flip only before.*snapshots.*views of only")
    )
    enter(page, "#neuron", run.flips["neuron"][49])
    expect(page.locator(".view")).to_contain_text("no view for this neuron")
    page.get_by_role("button", name="instead").click()
    expect(page.locator(".belief")).to_be_visible()

    enter(page, "#time", 200)
    expect(page.locator(".belief")).to_be_hidden()
    stated = float(re.fullmatch(r"A snapshot of t = (.*)\.", page.inner_text(".event"))[1])
    time = min(run.flips["time"], key=lambda exact: abs(exact - stated))
    assert 190 < time <= 200
    assert painted(page, ".truth", (7, 7)) == run.states(time).iloc[0].tolist()


def test_a_run_of_samples_plays_from_its_start_to_its_end(page, show, pair):
    def kick(sim):
        sim.flip(0)
        yield sim.env.timeout(1)

    options = {"clamp": [0, 1], "record": ns.Samples(every=1), "processes": kick}
    show(ns.simulate(pair, "+-", **options))
    expect(page.locator(".note")).to_contain_text("logged no flips")
    assert drawn(page, ".truth") == [1, -1]
    page.keyboard.press("End")
    assert drawn(page, ".truth") == [-1, -1]


def test_titles_names_and_labels_stay_text(page, show):
    text = "</script><img src=x onerror=alert(1)>\"'"
    labels = [text, "<!--<script>", "$data ${script}", "&amp; \u2028 é"]
    network = ns.Network(np.eye(4) - 1, -2.5, units="binary", shape=(2, 2), labels=labels)
    run = ns.simulate(network, "1111", clock=ns.Order([0, 1, 2]), links=ns.Links(loss=1))
    cities = types.SimpleNamespace(coordinates=np.eye(2), names=labels[:2])
    show({text: run, "</title>": run}, title=f"</title>{text}", cities=cities)
    page.click("#rises summary")
    page.click("#next")
    page.select_option("#neuron", "0")
    for kind in ("grid", "graph", "map"):
        page.get_by_role("button", name=kind, exact=True).click()
        assert page.locator("img").count() == 0
    assert page.title() == page.text_content("h1") == f"</title>{text}"
    assert page.text_content(".run h2") == text
    assert page.locator("#neuron option").all_text_contents()[1:] == labels
    assert text in page.text_content(".event")


def test_several_replays_share_a_notebook_and_fit_their_frames(page, overshoot, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        "<!doctype html><meta charset=utf-8>" + 2 * replay(overshoot)._repr_html_(), "utf-8"
    )
    page.set_viewport_size({"width": 700, "height": 800})
    page.goto(notebook.as_uri())
    first, second = page.frames[1:]
    second.click("#next")
    assert (now(first), now(second)) == (0, 1)
    first.wait_for_function("() => Math.abs(innerHeight - document.body.offsetHeight) <= 2")


@pytest.mark.parametrize("width", [1280, 390])
def test_nothing_spills_and_the_controls_stay_in_reach(page, show, width):
    page.set_viewport_size({"width": width, "height": 800})
    network = tangle(9, shape=(3, 3), labels=[f"{k}{'w' * 200}" for k in range(9)])
    run = ns.simulate(network, "random", links=ns.Links(1, 0.2), temperature=1, until=5, seed=0)
    show({"n" * 100: run, "other": run}, title="t" * 100)
    page.select_option("#neuron", "3")
    for kind in ("grid", "graph"):
        page.get_by_role("button", name=kind, exact=True).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        expect(page.locator("#play")).to_be_in_viewport()


def test_large_numbers_are_shown_whole(page, show):
    heavy = ns.Network([[0, -12_345_678], [-12_345_678, 0]])
    show(ns.simulate(heavy, "++", clock=ns.Order([0, 1]), links=ns.Links(delay=2)))
    enter(page, "#time", 2)
    expect(page.locator("p.energy")).to_have_text("Energy 12345678")
    expect(page.locator(".event")).to_contain_text("field of \N{MINUS SIGN}12345678")
    expect(page.locator(".rise")).to_contain_text("raised it by 24691356")
    lefts = [level.bounding_box()["x"] for level in page.locator("#chart .level").all()]
    assert min(lefts) >= page.locator("#chart").bounding_box()["x"]


def test_a_crowded_graph_gets_the_width_of_a_phone(page, show):
    page.set_viewport_size({"width": 390, "height": 800})
    show(ns.simulate(tangle(20), "random", links=ns.Links(delay=1), seed=0))
    page.locator(".truth .neuron .body").first.click()
    for figure in (".truth", ".belief"):
        box = page.locator(f"{figure} .drawing").bounding_box()
        assert min(box["width"], box["height"]) > 340
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize(
    ("scripts", "browser_script", "notice"),
    [
        (False, "", "needs JavaScript"),
        (True, "Response.prototype.arrayBuffer = () => new Promise(() => {})", "Loading"),
        (True, "delete window.DecompressionStream", "needs a browser from"),
    ],
)
def test_a_page_that_has_not_started_says_why(
    browser, tmp_path, overshoot, scripts, browser_script, notice
):
    replay(overshoot, file := tmp_path / "page.html")
    with browser.new_context(java_script_enabled=scripts) as context:
        context.add_init_script(browser_script)
        tab = context.new_page()
        tab.goto(file.as_uri())
        expect(tab.locator("#unready")).to_contain_text(notice)
