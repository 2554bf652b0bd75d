"""A user's neurons give the same run on both engines, and nothing false is claimed of them."""

import dataclasses
import importlib
import math
import random
import sys
from math import log

import numpy as np
import own_neurons
import pandas as pd
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from own_neurons import Hesitant, Liar, Mute, Refractory, Tired
from support import assert_same_run, assert_share, end_of

import neurosim as ns

EXAMPLES = settings().max_examples
SPLIT = strategies.split(strategies.links)


def check_engines_agree(options, data):
    options |= data.draw(own_neurons.populations(options, own_neurons.COMPILED))
    neurons = options["neurons"]
    chosen = neurons.values() if isinstance(neurons, dict) else [neurons]
    names = sorted({name for neuron in chosen for name in neuron._types()})
    record = ["flips", ns.Samples(0.5, names)]
    compiled = ns.simulate(**options, record=record, engine="compiled")
    assert_same_run(compiled, ns.simulate(**options, record=[*record, "wakes"], engine="simpy"))
    assert_same_run(ns.simulate(**options, engine="compiled"), compiled)


@settings(max_examples=2 * EXAMPLES)
@given(strategies.settings(kinds=("whole", "decimal")), st.data())
def test_engines_agree_under_every_clock_and_link(options, data):
    check_engines_agree(options, data)


@given(strategies.with_pathways(strategies.settings(links=SPLIT, max_size=4), SPLIT), st.data())
def test_engines_agree_with_groups_and_pathways(interpreted, options, data):
    check_engines_agree(options, data)


class Plain(ns.Neuron):
    """The ordinary rule, on the path of users' neurons."""


@given(strategies.settings(kinds=("whole", "decimal")))
def test_the_source_of_the_ordinary_neuron_compiles_to_the_built_in_rule(options):
    options |= {"stop_early": False, "engine": "compiled"}
    assert ns.simulate(**options, neurons=Plain()).flips.equals(ns.simulate(**options).flips)


@given(strategies.settings(temperatures=st.just(0), kinds=("whole", "decimal")))
def test_a_cold_metropolis_neuron_is_the_ordinary_one(options):
    assert_same_run(ns.simulate(**options, neurons=ns.Metropolis()), ns.simulate(**options))


@pytest.mark.parametrize("units", ["spin", "binary"])
def test_metropolis_follows_boltzmanns_law(units):
    network = ns.Network([[0, 1, -2], [1, 0, 0.5], [-2, 0.5, 0]], [0.3, -0.2, 0], units=units)
    options = {"temperature": 2, "until": 40, "runs": 20_000, "seed": 0}
    ends = ns.ensemble(network, "random", neurons=ns.Metropolis(), **options).runs["end"]
    for state, probability in ns.boltzmann.law(network, temperature=2).items():
        assert_share((ends == state).sum(), len(ends), probability)


class Witness(ns.Neuron):
    seen: float = 0.0
    total: float = 0.0
    wakes: int = 0

    def wake(self, field):
        self.seen = 1000 * self.index + 100 * self.temperature + self.now + field / 10
        self.total += self.elapsed
        self.wakes += 1
        return self.low + self.high - self.value


def test_what_a_wake_can_read(simulate, pair):
    record = ["flips", ns.Samples(5, ["seen", "total", "wakes"])]
    options = {"clock": ns.Order([1, 0, 1], [1, 2, 5]), "temperature": ns.Steps([0, 3], [0, 2])}
    run = simulate(pair, "++", neurons=Witness(wakes=[0, 10]), clamp=0, record=record, **options)
    last = run.variables.query("time == 5").to_dict("list")
    assert last == {
        "time": [5, 5],
        "neuron": [0, 1],
        "seen": [2.1, 1204.9],
        "total": [2, 5],
        "wakes": [1, 12],
    }
    assert run.variables["wakes"].dtype == np.int64
    assert run.flips["neuron"].tolist() == [1, 1]


def test_random_is_uniform_and_the_users_object_is_never_changed(simulate):
    class Gambler(ns.Neuron):
        below: int = 0

        def wake(self, field):
            self.below += (self.random() < 0.3) + (self.random() < 0.3)
            return self.value

    gambler, record = Gambler(), ns.Samples(500, "below")
    options = {"clock": ns.Synchronous(), "until": 500, "record": record, "seed": 0}
    run = simulate(ns.Network(np.zeros((4, 4))), "++++", neurons=gambler, **options)
    assert_share(run.variables["below"].sum(), 4000, 0.3)
    assert run.variables["below"].nunique() > 2
    assert gambler.below == run.neurons.below == 0


class Inheritor(Hesitant):
    def wake(self, field):
        return self.value


@pytest.mark.parametrize(
    "neuron", [Refractory(), Tired(1.2), Mute(), Liar(), Inheritor()], ids=repr
)
@pytest.mark.parametrize("clock", [ns.Synchronous(), ns.Poisson()], ids=repr)
@pytest.mark.parametrize("start", ["++", "+-"])
def test_no_outcome_is_claimed_without_a_settled_of_its_own(pair, neuron, clock, start):
    options = {"neurons": neuron, "clock": clock, "until": 40, "seed": 0}
    run = ns.simulate(pair, start, **options)
    assert (run.outcome, run.time) == ("limit", 40)
    assert set(ns.ensemble(pair, start, runs=3, **options).runs["outcome"]) == {"limit"}


def test_a_settled_of_its_own_gives_fixed_points_and_stale_ends(pair):
    class Shy(Mute):
        def settled(self, field):
            return super().settled(field)

    assert ns.simulate(pair, "++", neurons=Hesitant(), seed=0).outcome == "fixed_point"
    run = ns.simulate(pair, "++", neurons=Shy(), seed=0)
    assert (run.outcome, end_of(run)) == ("stale", "--")


@pytest.mark.parametrize("neuron", [Hesitant(), Tired(), ns.Graded(3), Liar()], ids=repr)
def test_a_row_of_an_ensemble_is_the_run_of_its_seed(three, neuron):
    options = {"neurons": {(0, 2): neuron}, "links": ns.Links(0.5, 0.1), "until": 60}
    many = ns.ensemble(three, "random", runs=12, seed=0, **options)
    for k, row in many.runs.iterrows():
        run = many.run(k)
        assert (run.outcome, run.time, len(run.flips)) == tuple(row[["outcome", "time", "flips"]])
        assert (run.state.tolist(), run.energy) == (many.states[k].tolist(), row["energy"])


def test_a_life_sleeps_and_sends_as_it_likes():
    class Relay(ns.Neuron):
        def life(self):
            if self.index == 0:
                yield self.env.timeout(2)
            else:
                (message,) = yield self.next_message()
                assert message == (self.index - 1, 1)
                assert self.view[message.sender] == 1
            self.set(self.high)

    chain = ns.Network(np.eye(3, k=-1), strict=False)
    options = {"clock": ns.Poisson(0), "links": ns.Links(0.25), "record": ["wakes", "messages"]}
    run = ns.simulate(chain, "---", neurons=Relay(), **options)
    assert run.flips["time"].tolist() == run.wake_log["time"].tolist() == [2, 2.25, 2.5]
    assert (run.wakes, run.messages["receiver"].tolist(), run.outcome) == (3, [1, 2], "limit")


def test_neurons_that_wake_together_on_timeouts_do_not_see_each_other(pair):
    class Ticker(ns.Neuron):
        def life(self):
            while True:
                yield self.env.timeout(1)
                self.set(self.wake(self.field))

    run = ns.simulate(pair, "++", neurons=Ticker(), until=3)
    assert run.trajectory["state"].tolist() == ["++", "--", "++", "--"]


@given(strategies.settings())
def test_a_copy_of_the_usual_life_gives_the_usual_run(options):
    class Usual(Tired):
        def life(self):
            yield from super().life()

    options |= {"stop_early": False, "record": "wakes"}
    own, usual = (ns.simulate(**options, neurons=cls()) for cls in (Usual, Tired))
    assert own.flips.equals(usual.flips)
    assert own.wake_log.equals(usual.wake_log)


class Faulty(ns.Neuron):
    fault: int = 0

    def wake(self, field):
        if self.now < 2 or self.index == 0:
            return self.value
        if self.fault == 0:
            return 1 // self.fault
        if self.fault == 1:
            return 0
        if self.fault == 2:
            return math.nan
        if self.fault == 4:
            return self.high if 1 / (1 + math.exp(-1000 * field)) > 0.5 else self.low
        if self.fault == 5:
            return self.high if log(field) > 0 else self.low
        return None


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (0, "ZeroDivisionError"),
        (1, "must be -1 or 1; got 0"),
        (2, "got nan"),
        (3, "got None. Is a return missing"),
        (4, "OverflowError"),
        (5, "ValueError"),
    ],
)
def test_a_fault_names_the_neuron_and_the_time(simulate, pair, fault, message):
    with pytest.raises(ns.NeuronError, match=rf"neuron 1 \(Faulty\) failed at t = 2: .*{message}"):
        simulate(pair, "++", neurons=Faulty(fault), clock=ns.Synchronous())


def test_a_life_that_stops_time_or_fails_is_named(pair):
    class Echo(ns.Neuron):
        def life(self):
            while True:
                self.send(self.high)
                yield self.next_message()

    class Lost(ns.Neuron):
        def life(self):
            yield self.env.timeout(3)
            self.send(self.high, to=self.index)

    with pytest.raises(ns.NeuronError, match="time stands still"):
        ns.simulate(pair, "++", neurons=Echo())
    with pytest.raises(ns.NeuronError, match=r"neuron 0 \(Lost\) failed at t = 3.*no link"):
        ns.simulate(pair, "++", neurons=Lost())


class Diarist(ns.Neuron):
    diary: list = []  # noqa: RUF012

    def wake(self, field):
        self.diary.append(field)
        return self.high if len(self.diary) % 3 else self.low


class Rounder(ns.Neuron):
    level: int = 0

    def wake(self, field):
        self.level += 0.5
        return self.high if self.level % 1 else self.low


class Unseeded(ns.Neuron):
    def wake(self, field):
        return self.high if random.random() < 2 else self.low


class Wordy(ns.Neuron):
    def choose(self, field):
        return {"up": self.high}.get("{}".format(field), self.low)  # noqa: UP032

    def wake(self, field):
        return self.choose(field)


class Printing(ns.Neuron):
    def wake(self, field):
        print(f"{field}")
        return self.high


LEVELS = {"least": -9.0}


class Configured(ns.Neuron):
    def wake(self, field):
        return self.high if field > LEVELS["least"] else self.low


@pytest.mark.parametrize(
    ("cls", "line", "ends"),
    [
        (Diarist, "self.diary.append", "--"),
        (Rounder, "self.level += 0.5", "--"),
        (Unseeded, "random.random()", "++"),
        (Printing, "print(f", "++"),
        (Configured, "uses LEVELS", "++"),
        (Wordy, ".format(field)", "--"),
    ],
)
def test_what_cannot_be_compiled_runs_on_simpy_and_its_line_is_told_once(
    pair, caplog, cls, line, ends
):
    options = {"neurons": cls(), "clock": ns.Synchronous(), "until": 6}
    for _ in range(2):
        assert set(ns.ensemble(pair, "+-", runs=2, **options).runs["end"]) == {ends}
    assert caplog.text.count("cannot be compiled") == 1
    assert line in caplog.text
    assert ns.simulate(pair, "+-", **options | {"until": 2000}).engine == "simpy"
    with pytest.raises(ValueError, match="cannot be compiled: line"):
        ns.simulate(pair, "+-", **options, engine="compiled")


SCRIPT = """
import types
import numpy as np
import neurosim as ns
SIGN, TABLE, settings = 1, np.ones(2), types.ModuleType("settings")
settings.sign = 1
def helper():
    return 1
class Edited(ns.Neuron):
    def wake(self, field):
        return SIGN * TABLE[self.index] * settings.sign * helper()
"""


@pytest.mark.parametrize(
    "edit",
    [
        "SIGN = -1",
        "TABLE[:] = -1",
        "settings.sign = -1",
        "def helper(): return -1",
        "Edited.wake = lambda self, field: -1",
        SCRIPT.replace("return SIGN", "return -SIGN"),
    ],
    ids=lambda edit: edit[:12],
)
def test_an_edit_never_runs_stale_code(pair, edit):
    scope = {"__name__": "__main__"}
    for code, end in ((SCRIPT, "++"), (edit, "--")):
        exec(code, scope)
        options = {"neurons": scope["Edited"](), "clock": ns.Sweep(), "until": 1}
        assert end_of(ns.simulate(pair, "+-", **options, engine="compiled")) == end


def test_a_file_that_is_edited_after_its_import_does_not_change_the_run(
    pair, tmp_path, monkeypatch
):
    source = "import neurosim as ns\nclass Own(ns.Neuron):\n"
    source += "    def wake(self, h): return super().wake(h + 9)"
    (tmp_path / "edited.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    own = importlib.import_module("edited").Own()
    monkeypatch.delitem(sys.modules, "edited")
    (tmp_path / "edited.py").write_text(source.replace("h + 9", "h - 9"))
    assert set(ns.ensemble(pair, "--", neurons=own, runs=2, until=30, seed=0).runs["end"]) == {"++"}


WITHOUT_SOURCE = """
class Parent(ns.Neuron):
    @property
    def push(self):
        return 0.25 * self.value
    def wake(self, field):
        return super().wake(field=field - self.push)
class Child(Parent):
    @property
    def push(self):
        return 3 * super().push
    def wake(self, field):
        return super().wake(field + super().random() - 0.5) if self.now < 15 else super().wake(9.0)
"""


def test_super_compiles_without_source_as_in_a_worker_or_at_the_prompt(three):
    exec(WITHOUT_SOURCE, scope := {"ns": ns, "__name__": "__main__"})
    options = {"neurons": scope["Child"](), "until": 30, "seed": 0}
    slow, fast = (ns.simulate(three, "---", engine=e, **options) for e in ("simpy", "compiled"))
    assert len(slow.flips) > 10
    assert end_of(slow) == "+++"
    assert_same_run(slow, fast)


@pytest.mark.parametrize("order", [[0, 0], [0, 1]])
def test_an_error_is_reported_whoever_wakes_next(pair, order):
    class Broken(ns.Neuron):
        def wake(self, field):
            raise KeyError("lost")

    with pytest.raises(ns.NeuronError, match=r"neuron 0 .* KeyError"):
        ns.simulate(pair, "+-", neurons=Broken(), clock=ns.Order(order), engine="simpy")


def test_a_neuron_prints_only_its_own_variables(pair, capsys):
    class Shown(ns.Neuron):
        wakes: int = 0

        def wake(self, field):
            self.wakes += 1
            self.random()
            print(self)
            return self.value

    ns.simulate(pair, "+-", neurons=Shown(), clock=ns.Order([0, 0]))
    assert capsys.readouterr().out == "Shown(wakes=1)\nShown(wakes=2)\n"


def test_a_saved_run_opens_without_the_class(three, tmp_path):
    neurons = {0: Tired(fatigue=[1, 2, 3]), (1, 2): ns.Graded(2)}
    record = ["messages", ns.Samples(1, ["fatigue", "u"])]
    run = ns.simulate(
        three, [1, 0.5, 0], neurons=neurons, links=ns.Links(1), record=record, until=9
    )
    run.save(tmp_path)
    loaded = ns.load(tmp_path)
    assert_same_run(run, loaded)
    assert ns.blame(loaded).equals(ns.blame(run))
    assert loaded.variables["fatigue"][:3].isna().tolist() == [False, True, True]
    assert repr(loaded.neurons[0]) == "Tired(strength=0.9, fatigue=[1, 2, 3])"
    assert loaded.neurons[1, 2] == ns.Graded(2)
    with pytest.raises(ValueError, match="holds no code, so Tired cannot run"):
        ns.simulate(**loaded.settings)
    assert_same_run(run, ns.simulate(**loaded.settings | {"neurons": neurons}))


def test_variables_follow_labels_and_a_constructor_of_ones_own(simulate):
    class Biased(ns.Neuron):
        def __init__(self, bias):
            self.bias, self.mode = bias, "on"

        def wake(self, field):
            return self.high if self.mode == "on" and self.bias > 0 else self.low

    free, options = ns.Network(np.zeros((2, 2)), labels="ab"), {"clock": ns.Sweep(), "until": 1}
    neurons = {"a": Biased(-0.5), "b": Biased(2)}
    assert end_of(simulate(free, "+-", neurons=neurons, **options)) == "-+"
    tired = Tired(1, pd.Series({"b": -9, "a": 9}))
    assert end_of(simulate(free, "+-", neurons=tired, **options)) == "-+"


def define(**members):
    return type("Own", (ns.Neuron,), members)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pair: Tired(strenght=1), "unexpected keyword argument 'strenght'"),
        (lambda pair: Refractory(pause=0.5), "must be whole"),
        (lambda pair: define(temperature=2.0), "cannot have a variable called 'temperature'"),
        (
            lambda pair: dataclasses.make_dataclass("Own", ["a"], bases=(ns.Neuron,), slots=True),
            "cannot have slots",
        ),
        (
            lambda pair: ns.simulate(pair, "++", neurons=define(update=lambda self, h: 1)()),
            "never call Own.update",
        ),
        (
            lambda pair: ns.simulate(
                pair, "++", neurons=define(wake=lambda self, h: setattr(self, "value", 1))()
            ),
            "Return the new value from wake",
        ),
        (lambda pair: ns.simulate(pair, "++", neurons=Tired), r"write Tired\(\)"),
        (lambda pair: ns.simulate(pair, "++", neurons=Tired([1, 2, 3])), "each of the 2 neurons"),
        (lambda pair: ns.simulate(pair, "++", neurons={0: Tired(), (0, 1): Tired()}), "0 twice"),
        (lambda pair: ns.simulate(pair, "++", record=ns.Samples(1, "u")), "no variables"),
        (
            lambda pair: ns.simulate(pair, "++", neurons=Tired(), record=ns.Samples(1, "fatige")),
            "mean",
        ),
        (lambda pair: ns.exact(pair, neurons=ns.Metropolis()), "cannot model neurons=Metropolis"),
        (lambda pair: ns.exact(pair, clock=strategies.RENEWALS[0]), "Renewal"),
    ],
)
def test_misuse_is_explained(pair, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(pair)
