"""The replay page, driven in Chromium. The fixture fails a test on any error or request."""

import itertools
import re
import types

import numpy as np
import pytest
from playwright.sync_api import expect
from replays import CELLS, drawn, enter, now, pixels
from scipy import sparse

import neurosim as ns
from neurosim.plot.replay_page import extent, mail, replay

PROJECTOR, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 667}
REDS = {0x1A: 1, 0xF2: -1, 0xB4: 0}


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


def chain(side):
    """A square of neurons, each linked to the one before and the one after."""
    after = sparse.eye_array(side * side, k=1)
    return ns.Network(after + after.T, shape=(side, side))


def settle(page):
    """Wait until the drawings have followed a change of layout."""
    for _ in range(3):
        page.evaluate("new Promise(requestAnimationFrame)")


def boxes(page, selector):
    """Rows of left, top, right and bottom."""
    rectangles = page.eval_on_selector_all(
        selector, "all => all.map(e => e.getBoundingClientRect())"
    )
    return np.array([[r["left"], r["top"], r["right"], r["bottom"]] for r in rectangles])


def assert_apart(rows):
    for a, b in itertools.combinations(rows + np.array([0, 2, 0, -2]), 2):  # less the line spacing
        assert (a[2:] <= b[:2]).any() or (b[2:] <= a[:2]).any()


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


def clamp_for_a_while(sim):
    yield sim.env.timeout(2)
    sim.clamp(range(200))
    yield sim.env.timeout(1.5)
    sim.release(range(200))


@pytest.mark.parametrize("record", ["flips", ns.Samples(every=1)], ids=["thinned", "samples"])
def test_acts_are_told_and_clamps_marked_among_snapshots(page, show, monkeypatch, record):
    options = {"temperature": 2, "until": 4, "seed": 0, "record": record}
    run = ns.simulate(chain(64), "random", processes=clamp_for_a_while, **options)
    monkeypatch.setattr(extent, "MOST_FLIPS", 50)
    show(run)
    for time, told, is_marked in [
        (1.9, r"A snapshot of t = [\d.]+\.$", False),
        (2, "of t = 2. At t = 2: A process clamped 200 neurons", True),
        (3.2, "Earlier, at t = 2: A process clamped 200 neurons", True),
        (3.5, "t = 3.5: A process released 200 neurons", False),
    ]:
        enter(page, "#time", time)
        assert re.search(told, page.inner_text(".event"))
        assert bool(pixels(page, ".truth", "clamped-high", "clamped-low")) == is_marked

    monkeypatch.setattr(extent, "MOST_ACTS", 300)
    show(run)
    expect(page.locator(".note")).to_contain_text("What processes did after t ≈ 3.5 is left out")
    enter(page, "#time", 4)
    assert not pixels(page, ".truth", "clamped-high", "clamped-low")


def test_an_instant_is_told_in_the_order_of_its_events(page, show, pair):
    def meddle(sim):
        yield sim.env.timeout(1)
        sim.clamp(1)
        sim.flip(0)
        sim.release(1)
        yield sim.env.timeout(1)
        sim.release(0)
        sim.clamp(1)
        sim.flip(1)
        yield sim.env.timeout(1)
        for _ in range(4):
            sim.release(1)
            sim.clamp(1)

    show(ns.simulate(pair, "++", clock=ns.Order([0, 1]), links=ns.Links(5), processes=meddle))
    told = []
    for _ in range(3):
        page.click("#next")
        told.append(page.inner_text(".event").replace("\xa0", " ").replace("\N{MINUS SIGN}", "-"))
    assert told[:2] == [
        "At t = 1: Neuron 0 woke, saw a field of -1 and flipped to -. The news was sent to "
        "neuron 1. A process clamped neuron 1. A process flipped neuron 0. The news was sent to "
        "neuron 1. A process released neuron 1.",
        "At t = 2: Neuron 1 woke, saw a field of -1 and flipped to -. The news was sent to "
        "neuron 0. A process released neuron 0. A process clamped neuron 1. A process flipped "
        "neuron 1. The news was sent to neuron 0.",
    ]
    assert told[2].endswith("clamped neuron 1. 2 more actions followed (release and clamp).")


def test_a_wake_is_told_as_it_was_before_a_process_acted(page, show, pair):
    def meddle(sim):
        yield sim.env.timeout(1)
        sim.clamp(0)
        sim.flip(0)

    show(ns.simulate(pair, "+-", clock=ns.Order([0]), processes=meddle))
    page.click("#next")
    expect(page.locator(".event")).to_contain_text("field of +1 and stayed at +. A process clamped")


@pytest.mark.parametrize("size", [2, 49, 4096])
def test_a_projector_shows_the_whole_chart(page, show, monkeypatch, size):
    monkeypatch.setattr(extent, "MOST_FLIPS", 50)  # for a note under the drawing
    network = tangle(2) if size == 2 else chain(int(size**0.5))
    run = ns.simulate(network, "random", links=ns.Links(1, 0.3), temperature=2, until=3, seed=0)
    page.set_viewport_size(PROJECTOR)
    for runs in (run, [run, run]):
        show(runs)
        enter(page, "#neuron", 1)
        settle(page)
        chart, controls = boxes(page, "#chart, #controls")
        assert chart[3] <= controls[1] < controls[3] <= PROJECTOR["height"]


def test_a_phone_shows_two_runs_together(page, show, overshoot):
    page.set_viewport_size(PHONE)
    show({"late": overshoot, "grid": ns.simulate(chain(7), "random", seed=0)})
    drawings = boxes(page, ".truth .drawing")
    assert_apart(drawings)
    assert (drawings[:, 2:] <= [PHONE["width"], boxes(page, "#controls")[0, 1]]).all()
    assert (drawings[:, 2:] - drawings[:, :2] > 150).all()


def test_typing_a_printed_time_goes_to_its_event(page, show, pair):
    times = [1 / 3, 1.4265, 1.42651, 1.426549, 2.9951, 3.004]  # rounded down, crowded, and up
    clock = ns.Order([0, 1] * 3, times)
    show(ns.simulate(pair, "++", clock=clock, temperature=9, until=3.1234564, seed=0))
    told = []
    for _ in times:
        page.keyboard.press("ArrowRight")
        told.append((page.inner_text(".event"), page.input_value("#time")))
    assert len({typed for _, typed in told}) == len(times)
    for sentence, typed in told:
        assert sentence.startswith(f"At t = {typed}:")
        page.fill("#time", typed)
        page.keyboard.press("Enter")
        assert page.inner_text(".event") == sentence
    page.click("#next")
    stopped = re.search(r"t = ([\d.]+),", page.inner_text(".ending"))[1]
    page.keyboard.press("Home")
    enter(page, "#time", stopped)
    expect(page.locator(".ending")).to_be_visible()


def test_a_press_on_a_rise_becomes_a_drag_only_after_a_real_move(page, show, overshoot):
    show(overshoot)
    left, top, *_ = boxes(page, "#chart .rise-mark")[0]
    page.mouse.move(left + 3, top + 8)
    page.mouse.down()
    page.mouse.move(left + 2, top + 8)
    assert now(page) == 2
    page.mouse.move(left - 50, top + 8)
    assert now(page) < 2


def test_of_two_rises_close_in_time_the_one_under_the_pointer_is_chosen(page, show):
    def rising_at(time, weight):
        rivals, clock = ns.Network([[0, -weight], [-weight, 0]]), ns.Order([0, 1], [1, time])
        return ns.simulate(rivals, "++", clock=clock, links=ns.Links(delay=9))

    show([rising_at(2, 1), rising_at(2.02, 9)])
    first, second = boxes(page, "#chart .rise-mark")
    page.mouse.click(second[0] + 3, second[3] - 2)  # by time alone, the first is nearer
    assert now(page) == 2.02 and second[3] < first[1]


@pytest.mark.parametrize(
    "labels",
    [
        [f"Excitatory neuron {letter}" for letter in "ABC"],
        [f"興奮性ニューロン第{k}番の細胞体" for k in range(12)],
        [f"{'w' * 30}{k}{'w' * 30}" for k in range(6)],
    ],
    ids=["ends", "japanese", "middles"],
)
def test_labels_in_a_graph_can_be_told_apart(page, show, labels):
    show(ns.simulate(tangle(len(labels), labels=labels), "random", seed=0))
    enter(page, "#neuron", 0)
    assert len(set(page.locator("#neuron option").all_text_contents())) == len(labels) + 1
    for screen in (PROJECTOR, PHONE):
        page.set_viewport_size(screen)
        settle(page)
        texts = page.locator(".truth .neuron .caption").all_text_contents()
        assert len(set(texts)) == len(labels)
        assert len(labels) > 3 or [text[-1] for text in texts] == list("ABC")
        assert_apart(boxes(page, ".truth .neuron .caption"))


def test_a_click_finds_its_cell_beside_a_long_explanation(page, show):
    labels = [f"{k} is a neuron with a very long name indeed" for k in range(25)]
    network = ns.Network(1 - np.eye(25), shape=(5, 5), labels=labels)
    run = ns.simulate(network, "random", links=ns.Links(1, 0.3), temperature=30, until=4, seed=0)
    page.set_viewport_size({"width": 900, "height": 720})
    show(run)
    enter(page, "#time", run.trajectory.query("delta > 0")["time"].iloc[-1])
    enter(page, "#neuron", 3)
    settle(page)
    left, top, right, bottom = boxes(page, ".truth canvas")[0]
    painted_size = page.eval_on_selector(".truth canvas", "e => [e.width, e.height]")
    assert painted_size == pytest.approx([right - left, bottom - top], abs=1)
    cell = min(right - left, bottom - top) / 5
    page.mouse.click((left + right) / 2, (top + bottom) / 2 + 2 * cell)
    assert page.input_value("#neuron") == "22"


@pytest.mark.parametrize("count", [10, 52])
def test_every_city_is_named_beside_it_or_at_the_end_of_a_line(page, show, count):
    places = np.random.default_rng(0).normal(size=(count, 2))
    places[: count // 2] /= 10
    names = [f"Town {k}" if count == 10 else str(k) for k in range(count)]
    empty = sparse.csr_array((count**2, count**2))
    network = ns.Network(empty, units="binary", shape=(count, count), tie="keep")
    cities = types.SimpleNamespace(coordinates=places, names=names)
    page.set_viewport_size(PROJECTOR)
    show(ns.simulate(network, np.eye(count)), cities=cities)
    settle(page)
    assert page.locator(".truth .caption").all_text_contents() == names
    captions, bodies = boxes(page, ".truth .caption"), boxes(page, ".truth .body")
    assert_apart(captions)
    centres = (bodies[:, :2] + bodies[:, 2:]) / 2
    lines = boxes(page, ".truth .leader")
    for city, box in enumerate(captions):
        gaps = np.hypot(*(centres - centres.clip(box[:2], box[2:])).T)
        ends = np.array([centres[city], centres[city].clip(box[:2], box[2:])])
        has_line = (abs(lines - [*ends.min(axis=0), *ends.max(axis=0)]) < 4).all(axis=1).any()
        assert gaps.argmin() == city or has_line
    page.click(".truth .caption >> nth=3")
    expect(page.locator(".belief figcaption")).to_contain_text(f"{names[3]} at stop 3")


def test_a_lens_shows_the_wrong_neighbour_in_a_large_lattice(page, show):
    middle = 100 * 50 + 50
    start = np.where(np.arange(100**2) == middle + 1, -1, 1)
    show(ns.simulate(chain(100), start, clock=ns.Order([middle + 1]), links=ns.Links(delay=2)))
    enter(page, "#neuron", middle)
    settle(page)
    assert not pixels(page, ".belief", "news")
    enter(page, "#time", 2)
    assert pixels(page, ".belief", "news") > 40


def test_a_message_that_will_be_lost_looks_so(page, show, pair):
    outlines = []
    for loss in (0, 1):
        show(ns.simulate(pair, "++", clock=ns.Order([0]), links=ns.Links(2, loss)))
        enter(page, "#time", 1.5)
        outlines.append(
            page.eval_on_selector(".message > .body", "e => getComputedStyle(e).strokeDasharray")
        )
    assert outlines[0] == "none" != outlines[1]
    enter(page, "#neuron", 1)
    expect(page.locator(".view")).to_contain_text("will never arrive")
    expect(page.locator("#legend")).to_contain_text("will be lost")


def test_space_plays_wherever_the_focus_is_and_enter_presses_a_button(page, show, overshoot):
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    show(overshoot)
    page.click("#next")
    for control in ("#next", "#play", "#zoom-in", "#speed", "#time", "#rises summary"):
        page.focus(control)
        for label in ("Pause", "Play"):
            page.keyboard.press("Space")
            assert (page.inner_text("#play"), now(page)) == (label, 1)
    page.press("#next", "Enter")
    assert now(page) == 2


@pytest.mark.parametrize("shape", [(2,), (20,), (36,), (2, 2), (3, 3), (6, 6)])
def test_short_labels_are_written_whole_in_any_graph(page, show, shape):
    labels = [f"{letter}{digit}" for letter in "abcdef" for digit in range(6)][: np.prod(shape)]
    show(ns.simulate(tangle(len(labels), shape=shape, labels=labels), "random", seed=0))
    if page.locator("#drawings button").count():
        page.get_by_role("button", name="graph").click()
    enter(page, "#neuron", 0)
    for screen in (PROJECTOR, PHONE):
        page.set_viewport_size(screen)
        settle(page)
        assert page.locator(".truth .neuron .caption").all_text_contents() == labels
