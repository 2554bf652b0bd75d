"""`neurosim lab`, started as a user would and driven in headless Chromium."""

import contextlib
import http.client
import io
import itertools
import re
import signal
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import neurosim as ns
from neurosim.lab import drawings
from neurosim.lab.words import signed
from neurosim.plot import replay_page

expect.set_options(timeout=30_000)
LETTERS = "T\n###\n.#.\n.#.\n\nL\n#..\n#..\n###\n"


@contextlib.contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "neurosim", "lab", "--no-browser", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            line = next(line for line in process.stdout if "http://" in line)
            yield SimpleNamespace(process=process, url=re.search(r"http://\S+", line)[0])
        finally:
            process.kill()


@pytest.fixture(scope="module")
def lab():
    with started() as lab:
        yield lab
        lab.process.kill()
        log = lab.process.stdout.read()
        assert "Traceback" not in log, log


def opened(page, lab, tab="#recall"):
    page.goto(lab.url)
    expect(page.locator("#recall .odds-row").first).to_be_visible()
    page.locator(f"label:has(#show-{tab[1:]})").click()
    return page.locator(tab)


def button(tab, name, whole=False):
    return tab.get_by_role("button", name=re.compile(f"^{re.escape(name)}" + "$" * whole))


def press(tab, name, whole=False):
    button(tab, name, whole).click()


def copied(tab):
    """What the Python on the screen computes."""
    names = {}
    exec(tab.locator("pre").text_content(), names)
    return SimpleNamespace(**names)


def downloaded(page, tab, name):
    with page.expect_download() as download:
        tab.get_by_text(name, exact=True).click()
    assert download.value.suggested_filename == name
    return download.value.path().read_text(encoding="utf-8")


def load(tab, files, label="Load files"):
    with tab.page.expect_file_chooser() as chooser:
        press(tab, label)
    chooser.value.set_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )


def inked(picture, columns):
    corners = re.findall(r"M(\d+) (\d+)", picture.locator(".ink").get_attribute("d"))
    return [int(y) * columns + int(x) for x, y in corners]


def highs(state):
    return np.flatnonzero(np.asarray(state) > 0).tolist()


def drag(page, target, *places):
    """`places` are shares of the target's width and height."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    for index, (x, y) in enumerate(places):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if not index:
            page.mouse.down()
    page.mouse.up()


def test_sliders_change_the_run_and_its_python_repeats_it(page, lab):
    tab = opened(page, lab)
    expect(tab.get_by_role("heading", name="Same cue, 200 runs")).to_be_in_viewport()
    tab.get_by_label("Learning rule").select_option("Storkey")
    tab.get_by_label("Neurons wake").select_option("In turn, shuffled")
    for seed in ("5", "-1"):
        tab.get_by_label("Seed").fill(seed)
        tab.get_by_label("Seed").press("Enter")
        expect(tab.locator("pre")).to_contain_text("seed=5")
        expect(tab.get_by_label("Seed")).to_have_value("5")
    drag(page, tab.locator("#delay .noUi-base"), (0, 0.5), *((k / 8, 0.5) for k in range(1, 10)))
    tab.locator("#loss .noUi-handle").press("ArrowRight")
    drag(page, tab.locator("#temperature .noUi-base"), (0, 0.5), (0.4, 0.5), (1.1, 0.5))
    for words in ("storkey", "shuffle=True", "seed=5", "delay=3, loss=0.01", "[2, 0]"):
        expect(tab.locator("pre")).to_contain_text(words)

    tab.locator(".odds-row[aria-pressed=false]").first.click()
    expect(tab.locator("pre")).not_to_contain_text("run(0)")
    script = copied(tab)
    run, screen = script.run, tab.locator(".screen")
    shares = [float(text[:-1]) for text in tab.locator(".share b").all_text_contents()]
    assert sum(shares) == 100
    assert 100 * script.odds.query("outcome != 'limit'")["share"].max() in map(
        pytest.approx, shares
    )
    assert inked(screen, 12) == highs(run.state)
    rises = tab.locator(".rise-mark").get_attribute("d").count("M")
    assert rises == (run.trajectory["delta"] > 0).sum() > 0
    tab.get_by_label("Step of the run").fill("40")
    assert inked(screen, 12) == highs(run.states().iloc[40])
    press(tab, "Play")
    expect(tab.locator("output")).not_to_contain_text("step 40 ")
    press(tab, "Pause")

    frames = {"trajectory": run.trajectory, "flips": run.flips, "runs": script.many.runs}
    frames |= {"states": run.states().reset_index(), "odds": script.odds.reset_index()}
    for name, frame in frames.items():
        text = downloaded(page, tab, f"{name}.csv")
        assert re.sub(r"[\[\]]", "", text).splitlines() == frame.to_csv(index=False).splitlines()

    replay = downloaded(page, tab, "replay.html")
    assert replay == replay_page.replay(run).html

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(tab, "Copy Python")
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == tab.locator("pre").text_content()


def test_the_energy_chart_seeks_and_follows_the_width_of_the_page(page, lab):
    tab = opened(page, lab)
    run, chart = copied(tab).run, tab.locator(".energy-chart")
    slider, last = tab.get_by_label("Step of the run"), len(run.trajectory) - 1
    for width in (1280, 800):
        page.set_viewport_size({"width": width, "height": 800})
        drag(page, chart, (0.9, 0.5), (0.5, 0.5))
        step = int(slider.input_value())
        assert 0 < step < last
        assert inked(tab.locator(".screen"), 12) == highs(run.states().iloc[step])
        curve, cursor = (chart.locator(part).first.bounding_box() for part in (".curve", ".cursor"))
        share = (cursor["x"] - curve["x"]) / curve["width"]
        assert share == pytest.approx(run.trajectory["time"][step] / run.time, abs=0.02)
        assert 0.7 < curve["width"] / chart.bounding_box()["width"] < 1

    slider.fill(str(last - 2))
    press(tab, "Play")
    expect(slider).to_have_value(str(last))
    expect(tab.get_by_role("button", name="Play", exact=True)).to_be_visible()


def test_drawing_and_loading_on_a_phone_lose_nothing(page, lab):
    page.set_viewport_size({"width": 390, "height": 800})
    tab = opened(page, lab)
    code, pattern, cue = (tab.locator(part) for part in ("pre", "#pattern .pad", "#cue .pad"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(tab.locator(".odds-row").nth(1)).to_be_in_viewport()

    tab.get_by_label("Size of new patterns").fill("4x4")
    press(tab, "Start blank")
    expect(tab.locator(".stored")).to_have_count(1)
    drag(page, pattern, (0.1, 0.1), (0.9, 0.1))
    expect(code).to_contain_text("####")
    press(tab, "Clear cue")
    expect(code).to_contain_text("cue = picture")
    cue.scroll_into_view_if_needed()
    box, finger = cue.bounding_box(), page.context.new_cdp_session(page)
    for kind, depths in {"touchStart": [0.1], "touchMove": [0.9], "touchEnd": []}.items():
        points = [{"x": box["x"] + 9, "y": box["y"] + y * box["height"]} for y in depths]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(code).to_contain_text("#... #... #... #...")
    cue.press("ArrowRight")
    cue.press("Space")
    expect(code).to_contain_text("##.. #... #... #...")
    script = copied(tab)
    assert highs(script.patterns) == inked(pattern, 4) == [0, 1, 2, 3]
    assert highs(script.cue) == inked(cue, 4) == [0, 1, 4, 8, 12]

    drawn, alert = code.text_content(), tab.get_by_role("alert")
    load(tab, {"<b>bold & bad.txt": b"\xff"})
    expect(alert).to_contain_text("<b>bold & bad.txt: this is not UTF-8")
    expect(alert).to_be_in_viewport()
    load(tab, {"huge.txt": b"#" * 10_000_001})
    expect(alert).to_contain_text("got 10,000,001")
    assert code.text_content() == drawn

    tab.get_by_label("Size of new patterns").fill("")
    load(tab, {"letters.txt": LETTERS.encode()})
    expect(tab.locator(".stored")).to_have_count(2)
    expect(alert).to_have_count(0)
    assert downloaded(page, tab, "patterns.txt").split()[3:] == re.findall("[#.]+", LETTERS)
    press(tab, "Undo")
    expect(code).to_have_text(drawn)

    press(tab, "Add", whole=True)
    expect(tab.get_by_role("button", name="Pattern 1", pressed=True)).to_be_visible()
    press(tab, "New noise")
    expect(code).to_contain_text("ns.corrupt(patterns[1]")
    press(tab, "Remove")
    expect(code).to_contain_text("ns.corrupt(patterns[0]")
    assert highs(copied(tab).cue) == inked(cue, 4)


def test_uploads_offer_their_readings_and_join_the_shelf(page, lab):
    tab = opened(page, lab)
    shelf, pattern, cue = (tab.locator(part) for part in (".stored", "#pattern .pad", "#cue"))
    grid = b"1,1,1\n0,1,0\n0,1,0\n"
    load(tab, {"t.csv": grid})
    expect(tab.get_by_role("alert")).to_contain_text("t.csv may be one picture")
    expect(button(tab, "Use lines of 3 pixels")).to_be_in_viewport(ratio=1)
    expect(shelf).to_have_count(5)
    button(tab, "Use the size 3x3").press("Enter")
    expect(tab.locator(".readings")).to_contain_text("Loaded 1 pattern of 3 x 3 pixels")
    expect(tab.locator(".readings")).to_be_focused()
    assert inked(pattern, 3) == [0, 1, 2, 4, 7]

    load(tab, {"parted.csv": grid + b"\n" + grid})
    expect(tab.get_by_role("alert")).to_contain_text("Use the size 3x3 for pictures")
    load(tab, {"letters.txt": LETTERS.encode(), "t.csv": grid})
    expect(shelf).to_have_count(3)
    load(tab, {"rows.csv": b"1,0,0,0,1,0,0,0,1\n" * 20}, "Add files")
    expect(shelf).to_have_count(23)
    assert inked(pattern, 3) == [0, 4, 8]
    press(tab, "Add", whole=True)
    page.evaluate("scrollTo(0, 0)")
    expect(button(tab, "Pattern 23")).to_be_in_viewport(ratio=0.95)

    press(tab, "Clear cue")
    expect(cue).to_contain_text("Drawn cue")
    press(tab, "Start blank")
    expect(cue).to_contain_text("Noisy cue")
    blank = downloaded(page, tab, "patterns.txt")
    press(tab, "Undo")
    expect(cue).to_contain_text("Drawn cue")
    load(tab, {"patterns.txt": blank.encode()})
    expect(shelf).to_have_count(1)
    expect(cue).to_contain_text("Noisy cue")
    assert inked(pattern, 3) == []


def test_a_projector_shows_the_whole_seed_and_why_patterns_are_lost(page, lab):
    tab = opened(page, lab)
    alike = np.where(np.eye(26, 35), -1, 1).reshape(26, 7, 5)
    load(tab, {"alike.txt": drawings.as_file(alike).encode()})
    page.evaluate("scrollTo(0, 400)")
    expect(tab.get_by_text("This rule cannot store")).to_be_in_viewport(ratio=0.99)
    seed = tab.get_by_label("Seed")
    seed.fill("8" * 16)
    for width in (1280, 800, 375):
        page.set_viewport_size({"width": width, "height": 720})
        page.evaluate("scrollTo(0, 0)")
        expect(tab.get_by_text("This rule cannot store")).to_be_in_viewport(ratio=1)
        assert seed.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_the_keyboard_downloads_and_keeps_its_place(page, lab):
    tab = opened(page, lab)
    for act in (
        lambda target: target.press("Enter"),
        lambda target: target.press("Space"),
        lambda target: target.click(position={"x": 3, "y": 18}),
    ):
        with page.expect_download() as download:
            act(button(tab, "odds.csv"))
        assert download.value.suggested_filename == "odds.csv"

    def expect_focus_to_stay(name, key, then):
        button(tab, name).press(key)
        expect(then).to_be_focused()

    def disabled(name):
        return tab.get_by_role("button", name=name, disabled=True)

    press(tab, "Start blank")
    expect(tab.locator(".stored")).to_have_count(1)
    expect_focus_to_stay("Undo", "Enter", disabled("Undo"))
    load(tab, {"letters.txt": LETTERS.encode()})
    expect(tab.locator(".stored")).to_have_count(2)
    expect_focus_to_stay("Remove", "Space", disabled("Remove"))

    page.get_by_text("Choose the order").click()
    tab = page.locator("#order")
    expect_focus_to_stay("Pick several", "Enter", button(tab, "Cancel"))
    press(tab, "Neuron 1:")
    expect_focus_to_stay("Wake these", "Space", button(tab, "Pick several"))
    expect_focus_to_stay("Undo", "Enter", disabled("Undo"))


def test_small_networks_can_be_read_on_a_phone_and_in_a_spreadsheet(page, lab):
    page.set_viewport_size({"width": 375, "height": 720})
    tab = opened(page, lab, "#order")
    tab.get_by_label("Network").select_option("Four pixels, three memories")
    expect(tab.locator(".state")).to_have_count(16)
    for state in tab.locator(".state").all():
        assert state.text_content() == signed(state.get_attribute("data-key"))
    boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    names = tab.locator(".state text").evaluate_all(boxes)
    assert all(name["width"] > 8 for name in names)
    for one, other in itertools.combinations(names, 2):
        is_apart = one["right"] <= other["left"] or other["right"] <= one["left"]
        assert is_apart or one["top"] != other["top"]
    frames, weights = (
        tab.locator(f".weight {part}").evaluate_all(boxes) for part in ("rect", "text")
    )
    assert len(weights) == 6
    for frame, weight in zip(frames, weights, strict=True):
        assert frame["left"] + 3 < weight["left"] < weight["right"] < frame["right"] - 3

    tab.get_by_label("Network").select_option("Two rooks")
    expect(tab.get_by_text(signed("threshold -1"))).to_have_count(4)
    press(tab, "Neuron 1:")
    expect(tab.get_by_role("log")).to_contain_text("0100")
    frame = pd.read_csv(io.StringIO(downloaded(page, tab, "trajectory.csv")))
    assert frame["state"].tolist() == ["[0000]", "[0100]"]


def test_leaving_asks_first_only_if_something_was_drawn(page, lab):
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.type), dialog.dismiss()))
    press(opened(page, lab), "New noise")
    tab = opened(page, lab)
    assert not questions
    press(tab, "Add", whole=True)
    expect(tab.locator(".stored")).to_have_count(6)
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert questions == ["beforeunload"]
    expect(tab.locator(".stored")).to_have_count(6)


def test_the_order_decides_the_end(page, lab):
    tab = opened(page, lab, "#order")

    def expect_state(state, *odds):
        expect(tab.locator("[aria-current=true]")).to_have_attribute("data-key", state)
        expect(tab.locator(".share")).to_have_text(list(odds))

    expect_state("---", "50%", "50%")
    press(tab, "Neuron 1:")
    expect_state("-+-", "100%")
    press(tab, "Undo")
    expect_state("---", "50%", "50%")
    press(tab, "Neuron 0:")
    expect_state("+--", "75%", "25%")
    tab.get_by_role("button", name="Neuron 2:").press("Enter")
    expect_state("+-+", "100%")
    expect(tab.locator("path.walked")).to_have_count(2)
    expect(tab.get_by_role("log")).to_contain_text("falls by 4/3")
    frame = pd.read_csv(io.StringIO(downloaded(page, tab, "trajectory.csv")))
    assert frame["state"].str.strip("[]").tolist() == copied(tab).run.trajectory["state"].tolist()

    press(tab, "Reset")
    press(tab, "Pick several")
    press(tab, "Neuron 0:")
    press(tab, "Neuron 1:")
    press(tab, "Wake these")
    expect_state("++-", "50%", "50%")

    tab.get_by_label("Network").select_option("Two rivals")
    expect_state("++", "50%", "50%")
    press(tab, "Wake all at once")
    expect_state("--", "50%", "50%")
    replay = downloaded(page, tab, "replay.html")
    assert replay == replay_page.replay(copied(tab).run, title="Two rivals").html
    press(tab, "Start from +-")
    expect_state("+-", "100%")


def test_old_news_is_held_delivered_and_lost_by_hand(page, lab):
    page.set_viewport_size({"width": 375, "height": 720})
    tab = opened(page, lab, "#news")
    held, stale, verdict = (
        tab.locator(".messages li"),
        tab.locator(".stale"),
        tab.get_by_role("status"),
    )
    press(tab, "Neuron 0:")
    expect(held).to_have_text([re.compile("^0 to 1")])
    expect(button(tab, "Neuron 1:")).to_contain_text("would flip")
    press(tab, "Neuron 1:")
    expect(stale).to_have_text(["+", "+"])
    expect(tab.locator(".envelope")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    button(tab, "Lose 0 to 1").press("Enter")
    expect(button(tab, "Lose 1 to 0")).to_be_focused()
    page.keyboard.press("Enter")
    expect(verdict).to_contain_text("frozen")
    press(tab, "Undo")
    press(tab, "Deliver 1 to 0")
    expect(stale).to_have_count(1)
    press(tab, "Neuron 0:")
    expect(held).to_have_count(1)
    press(tab, "Deliver all")
    expect(verdict).to_contain_text("settled")
    assert copied(tab).views == [["+", "-"], ["+", "-"]]
    steps = pd.read_csv(io.StringIO(downloaded(page, tab, "steps.csv")))
    assert " ".join(steps["action"]) == "start wake wake lose deliver wake deliver"
    assert steps["energy"].tolist() == [1, -1, 1, 1, 1, -1, -1]


def test_the_worst_case_is_shown_step_by_step(page, lab):
    tab = opened(page, lab, "#news")
    press(tab, "Show the worst case")
    expect(tab.get_by_role("note")).to_contain_text("each message takes 2 turns")
    for count in range(1, 9):
        press(tab, "Next step")
        expect(tab.get_by_role("log").locator("li")).to_have_count(count)
    expect(tab.get_by_role("status")).to_contain_text("It never settles: steps 1 to 8")
    assert copied(tab).worst.delay == 2
    assert "cycle of period 5" in downloaded(page, tab, "worst_case.html")

    tab.get_by_label("Network").select_option("Two rooks")
    expect(tab.get_by_role("heading", name="State 0000")).to_be_visible()
    expect(tab.get_by_role("note")).to_have_count(0)
    for neuron in range(4):
        press(tab, f"Neuron {neuron}:")
        expect(tab.locator(".messages li")).to_have_count(2 * neuron + 2)
    press(tab, "Lose 3 to 1")
    expect(tab.locator(".messages li")).to_have_count(7)
    expect(button(tab, "Lose 3 to 2")).to_be_in_viewport()  # the list has not jumped to its top
    tab.get_by_label("Start").select_option("0110")
    expect(tab.get_by_role("status")).to_contain_text("settled")
    press(tab, "Show the worst case")
    expect(tab.get_by_role("note")).to_contain_text("every order settles")
    expect(button(tab, "worst_case.html")).to_be_disabled()


@pytest.mark.parametrize("path", ["/", "/ws", "/autoload.js"])
def test_other_hosts_and_origins_are_refused(lab, path):
    def status(path, **headers):
        with contextlib.closing(http.client.HTTPConnection(urlsplit(lab.url).netloc)) as link:
            link.request("GET", path, headers=headers)
            return link.getresponse().status

    assert status(path, Host="elsewhere.invalid") == 403
    assert status(path, Origin="http://elsewhere.invalid") == 403
    assert status("/metadata", Origin=lab.url.rstrip("/")) != 403


def test_it_listens_on_loopback_only(lab):
    sockets = psutil.Process(lab.process.pid).net_connections()
    listening = [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", urlsplit(lab.url).port)]


def test_it_opens_on_a_file_and_stops_on_ctrl_c(page, tmp_path):
    (file := tmp_path / "letters.txt").write_text(LETTERS)
    with started(str(file)) as lab:
        tab = opened(page, lab)
        assert np.array_equal(copied(tab).patterns, ns.read_patterns(file))
        lab.process.send_signal(signal.SIGINT)
        assert lab.process.wait(30) == 0
        assert lab.process.stdout.read() == "The lab has stopped.\n"
    expect(page.get_by_text("The lab has stopped")).to_be_visible()


def test_a_dense_memory_switches_loss_off(page, lab):
    tab = opened(page, lab)
    tab.locator("#loss .noUi-handle").press("ArrowRight")
    expect(tab.locator("pre")).to_contain_text("loss=0.01")
    tab.get_by_label("Learning rule").select_option("Dense, exponential (no loss)")
    expect(tab.locator("pre")).to_contain_text('ns.dense_memory(patterns, power="exp")')
    expect(tab.locator("pre")).not_to_contain_text("loss=")
    expect(tab.locator("#loss .noUi-target")).to_have_attribute("disabled", "true")
    tab.get_by_label("Learning rule").select_option("Perceptron")
    expect(tab.locator("pre")).to_contain_text("ns.perceptron(patterns)")
    expect(tab.locator("#loss .noUi-target")).not_to_have_attribute("disabled", "true")
