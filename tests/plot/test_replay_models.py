"""The replay of graded and users' neurons, groups, pathways and live changes, in Chromium."""

import numpy as np
import own_neurons
import pytest
import strategies
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from own_neurons import Liar, Mute, Reactive, Tired
from playwright.sync_api import expect
from replays import CELLS, drawn, enter, pixels, shown
from scipy import stats

import neurosim as ns
from neurosim.plot.replay_page import layout, replay

SPLIT = strategies.split(strategies.links)
BELIEFS = """(times) => times.map((time) => {
  const run = runs[0];
  return range(0, run.size).map((neuron) => {
    player.chosen = neuron;
    player.seek(time);
    const scene = run.sceneAt(time, neuron, 0);
    return range(0, run.pathwayCount + 1).map((k) => [...run.mail.viewIn(scene, k).state]);
  });
})"""


def dense(weights):
    return weights.toarray() if hasattr(weights, "toarray") else np.asarray(weights)


# A browser is too slow for shrinking.
@settings(max_examples=settings().max_examples // 10, phases=[Phase.generate])
@given(data=st.data())
def test_views_and_fields_are_those_of_the_live_engine(page, data):
    options = data.draw(strategies.with_pathways(strategies.settings(links=SPLIT), SPLIT))
    kinds = [ns.Neuron(), own_neurons.Refractory(), ns.Graded(3), Mute(), Liar(), Reactive()]
    options |= data.draw(own_neurons.populations(options, kinds))
    acts = data.draw(strategies.acts("clamp", "set_thresholds", "set_weights"))
    network = options["network"]

    def rescale(sim):
        yield sim.env.timeout(1.5)
        sim.set_weights(sim.network.weights * -2)

    processes = [strategies.meddler(network, acts), rescale] if acts else []
    del options["until"], options["stop_early"]
    sim, live = ns.Simulation(**options, processes=processes, record="wakes"), {}
    for time in (0, 0.3, 1, 1.5, 2, 2.77, 4):
        sim.advance(time)
        views = [sim.view(k) for k in range(network.size)]
        live[time] = views, sim.fields, sim.network
    run = sim.run(4, stop_early=False)
    facts = shown(run)

    last = min(facts["fullUntil"], run.time if facts["isGraded"] else 4)
    idle = run.wake_log.query(f"not flipped and time <= {last!r}")[["time", "neuron", "field"]]
    told = np.column_stack([facts["idleWakes"][f"{name}s"] for name in idle])
    idle = idle.to_numpy()
    np.testing.assert_allclose(*(rows[np.lexsort(rows.T[1::-1])] for rows in (told, idle)), 0, 1e-8)

    page.goto("about:blank")
    peek = f"window.beliefs = {BELIEFS};\n</script>\n</body>"
    page.set_content(replay(run).html.replace("</script>\n</body>", peek))
    page.wait_for_selector("main:not([aria-busy])")
    times = [time for time in live if time <= facts["fullUntil"]]
    assert len(times) == len(live) or facts["linksChange"]
    for time, beliefs in zip(times, page.evaluate("times => beliefs(times)", times), strict=True):
        views, fields, then = live[time]
        beliefs = np.array(beliefs, float)
        if not facts["isGraded"]:
            beliefs = np.where(beliefs, 1, facts["low"])
        assert beliefs[:, 0].tolist() == np.array(views).tolist()
        weights = np.stack([dense(each.weights) for each in (then, *run.pathways)], axis=1)
        sums = (weights * beliefs).sum(axis=(1, 2))
        np.testing.assert_allclose(sums - then.thresholds, fields, atol=1e-6)


def test_graded_values_are_grey_in_states_views_and_messages(page, show, pair):
    def grey(selector):
        colour = page.eval_on_selector(selector, "e => getComputedStyle(e).fill")
        return 255 * float(colour.split()[1])

    options = {"neurons": ns.Graded(1, tau=0), "links": ns.Links(2), "clock": ns.Order([0])}
    show(ns.simulate(pair, [0.2, 0.5], **options))
    enter(page, "#neuron", 1)
    enter(page, "#time", 2)
    assert page.locator(".truth .neuron > .value").all_text_contents() == ["\u22120.46", "0.5"]
    assert page.locator(".belief .neuron > .value").all_text_contents() == ["0.2", "0.5"]
    for selector, value in [(".truth .message", np.tanh(-0.5)), (".belief .neuron", 0.2)]:
        assert grey(f"{selector} > .body") == pytest.approx(242 - 108 * (value + 1), abs=1)
    expect(page.locator(".event")).to_contain_text("and moved to \u22120.46")


@pytest.mark.parametrize("record", ["flips", ns.Samples(every=1)])
def test_a_saved_run_is_shown_without_its_class(page, show, tmp_path, record):
    network = ns.hebb(ns.example_patterns()[:2, :7, :7])
    start = np.linspace(-1, 1, network.size)
    run = ns.simulate(network, start, neurons=own_neurons.Leaky(), until=3, record=record, seed=0)
    run.save(tmp_path / "run")
    show(ns.load(tmp_path / "run"))
    enter(page, "#time", 1)
    reds = page.eval_on_selector(".truth canvas", CELLS, network.shape)
    np.testing.assert_allclose(reds, 242 - 108 * (run.states(1).iloc[0] + 1), atol=1.1)
    assert ("logged no flips" in page.text_content(".note")) == (record != "flips")


def test_a_run_that_its_seed_does_not_repeat_is_not_repeated(pair, tmp_path):
    calls = []

    class Moody(ns.Neuron):
        def life(self):
            calls.append(self.index)
            yield self.next_wake()
            self.set(self.high if len(calls) > 2 else self.low)

    run = ns.simulate(pair, "++", neurons=Moody(), until=9, record=ns.Samples(every=1), seed=0)
    assert not shown(run)["hasFlips"]
    ns.simulate(pair, "++", neurons=Tired(), until=3, record=None).save(tmp_path)
    with pytest.raises(ValueError, match="needs the code of its neurons"):
        replay(ns.load(tmp_path))


def test_a_liar_and_a_mute_neuron_send_what_they_really_sent(page, show, tmp_path):
    network = ns.Network(np.eye(3) - 1)
    clock = ns.Order([0, 2, 0])
    ns.simulate(network, "+++", neurons={0: Liar(), 2: Mute()}, clock=clock, until=4).save(
        tmp_path / "run"
    )
    show(ns.load(tmp_path / "run"))
    enter(page, "#neuron", 1)
    enter(page, "#time", 1)
    expect(page.locator(".event")).to_contain_text("sent + to neuron 1, and \u2212 to neuron 2")
    assert (drawn(page, ".truth"), drawn(page, ".belief")) == ([-1, 1, 1], [1, 1, 1])
    expect(page.locator(".view")).to_contain_text("neuron 0 (the true value has not been sent")
    enter(page, "#time", 2)
    assert page.locator(".truth .awake").count() == 0  # the clock's wake may not have been its own
    expect(page.locator(".note")).to_contain_text("may not follow the clock")


def test_groups_and_held_news_are_drawn(page, show):
    network = ns.Network(np.eye(4) - 1, shape=(2, 2))
    chips = ns.Groups(["<a>", "<a>", "b", "b"], between=ns.Links(1, every=5))
    show(ns.simulate(network, "++++", links=chips, clock=ns.Order([0])))
    enter(page, "#neuron", 2)
    enter(page, "#time", 2)
    assert pixels(page, ".truth", "border") and pixels(page, ".truth", "news")
    expect(page.locator(".view")).to_contain_text(
        "in group b, is wrong about neuron 0 (the news is held"
    )
    page.get_by_role("button", name="graph").click()
    expect(page.locator("#legend")).to_contain_text("group <a>")
    assert page.get_attribute(".truth .holding", "aria-label") == "neuron 0: \u2212"
    enter(page, "#time", 5)
    expect(page.locator(".event")).to_contain_text("Neuron 0 sent \u2212 to neurons 2 and 3")
    assert (page.locator(".holding").count(), page.locator(".truth .message").count()) == (0, 2)


def test_a_pathway_has_its_own_messages_and_view(page, show):
    echo = ns.Pathway([[-1]], ns.Links(delay=3))
    show(ns.simulate(ns.Network([[0]]), "+", pathways=[echo], clock=ns.Synchronous()))
    enter(page, "#neuron", 0)
    enter(page, "#time", 2)
    assert page.locator(".truth .pathway").count() == page.locator(".truth .message").count() == 1
    assert drawn(page, ".belief") == [-1]
    page.get_by_label("Which view").select_option("1")
    assert drawn(page, ".belief") == [1]
    expect(page.locator(".view")).to_contain_text("wrong on pathway 0 about neuron 0")


def test_changes_are_told_with_the_weights_and_energy_of_their_time(page, show, pair):
    sim = ns.Simulation(pair, "+-", clock=ns.Order([]))
    acts = [("weights", [[0, 3], [3, 0]]), ("temperature", 2), ("thresholds", [1, 0])]
    for time, (name, value) in enumerate([*acts, ("weights", np.zeros((2, 2)))], 1):
        sim.advance(time)
        getattr(sim, f"set_{name}")(value)
    show(sim.run(5, stop_early=False))
    for time, event, energy, temperature, weights in [
        (0.5, "At the start", "\u22121", 0, ["\u22121"]),
        (1, "changed the weights", 3, 0, ["+3"]),
        (2, "set the temperature to 2", 3, 2, ["+3"]),
        (3, "changed the thresholds", 4, 2, ["+3"]),
        (4, "A snapshot of t = 4", 1, 2, []),
    ]:
        enter(page, "#time", time)
        expect(page.locator(".event")).to_contain_text(event)
        expect(page.locator(".readout")).to_have_text(f"Energy {energy}Temperature {temperature}")
        assert page.locator(".truth .graph > .caption").all_text_contents() == weights
    expect(page.locator(".note")).to_contain_text("added or removed links at t ≈ 4")
    enter(page, "#time", 1)
    expect(page.locator(".rise")).to_contain_text("rose by 4 because a process changed the weights")


def test_weights_that_do_not_fit_are_not_drawn(page, show, pair, monkeypatch):
    monkeypatch.setattr(layout, "_MOST_WEIGHTS", 0)
    sim = ns.Simulation(pair, "+-", seed=0)
    sim.advance(1)
    sim.set_weights(2 * pair.weights)
    show(sim.run())
    assert page.locator(".truth .link").count() == 1
    page.keyboard.press("End")
    assert page.locator(".truth .link").count() == 0
    expect(page.locator(".note")).to_contain_text("no links after")


@pytest.mark.parametrize(
    ("start", "options", "reason"),
    [
        ("++", {"links": ns.Links(every=5)}, "neuron 0 had not sent the true value to it."),
        ("++", {"neurons": Mute()}, "neuron 0 had not sent the true value to it."),
        ("+-", {"neurons": Tired(9, 1)}, "the neuron model itself moved neuron 0 uphill."),
        ("+-", {"pathways": ns.Pathway(-3 * np.eye(2))}, "not include, pushed neuron 0 uphill."),
    ],
)
def test_a_rise_is_told_by_its_cause(pair, start, options, reason):
    run = ns.simulate(pair, start, clock=ns.Order([0, 1]), until=3, **options)
    assert shown(run)["rises"]["sentences"][0].endswith(reason)


def test_the_settings_name_every_part(pair):
    options = {"links": ns.Groups([0, 1], between=ns.Links(every=2)), "neurons": {0: Mute()}}
    options |= {"clock": ns.Renewal(stats.gamma(2)), "pathways": ns.Pathway(np.eye(2), ns.Links(3))}
    assert shown(ns.simulate(pair, "++", until=3, seed=7, **options))["settings"] == (
        "waking after waits drawn from gamma(2); 1 of the class Mute, 1 ordinary; inside a group: "
        "no delay; between groups: no delay, news is sent every 2; pathway 0 with delay 3; seed 7"
    )
