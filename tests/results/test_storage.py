import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given, settings
from support import SAVED, assert_same_run, listing

import neurosim as ns

EVERYTHING = ["flips", "wakes", "messages", ns.Samples(1)]


def meddle(sim):
    yield sim.env.timeout(2)
    sim.cut("a", "b")
    sim.flip("c")
    sim.note(remark="=1+1", mean=sim.state.mean())


@pytest.fixture
def run():
    network = ns.Network(1 - np.eye(3), units="binary", labels=["a", "b", "c"], shape=(1, 3))
    links, clock = ns.Links(ns.Exponential(1), 0.2), ns.Order(["a", 1, "c"], repeat=True)
    options = {"temperature": 1, "until": 30, "record": EVERYTHING, "processes": meddle}
    return ns.simulate(network, "010", clock=clock, links=links, **options, seed=2**70)


@pytest.fixture
def saved(run, tmp_path):
    run.save(tmp_path / "run")
    return tmp_path / "run"


@settings(max_examples=60)
@given(strategies.settings())
def test_a_loaded_run_is_the_same_and_can_be_repeated(tmp_path, options):
    run = ns.simulate(**options, record=["flips", ns.Samples(2)])
    run.save(tmp_path / "run")
    loaded = ns.load(tmp_path / "run")
    assert_same_run(run, loaded)
    assert_same_run(run, ns.simulate(**loaded.settings))
    for name in run.settings.keys() - {"network", "start"}:
        assert getattr(loaded, name) == getattr(run, name)


def test_every_frame_comes_back_and_plain_pandas_reads_it(run, saved):
    loaded = ns.load(saved)
    names = "flips", "trajectory", "samples", "wake_log", "messages", "notes", "interventions"
    for name in names:
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(run, name))
        pd.testing.assert_frame_equal(
            pd.read_parquet(saved / f"{name}.parquet"), getattr(run, name)
        )
    assert (loaded.network.labels, loaded.network.shape) == (("a", "b", "c"), (1, 3))
    assert (repr(loaded), loaded.processes) == (repr(run), ("meddle",))
    assert {file.suffix for file in saved.iterdir()} == {".json", ".npz", ".parquet"}


@pytest.mark.parametrize("record", [(), ns.Samples(1), EVERYTHING], ids=repr)
def test_runs_with_few_or_empty_logs_come_back(three, tmp_path, record):
    run = ns.simulate(three, "-+-", record=record)
    run.save(str(tmp_path))
    assert_same_run(run, ns.load(str(tmp_path)))


def test_saving_again_replaces_the_run_and_keeps_the_users_files(three, saved):
    (saved / "figures").mkdir()
    (saved / "figures" / "energy.png").write_text("picture")
    (saved / "notes.txt").write_text("mine")
    saved.chmod(0o700)
    inode = (saved / "notes.txt").stat().st_ino
    ns.simulate(three, "---", seed=5).save(saved)
    assert ns.load(saved).seed == 5
    assert (saved.stat().st_mode & 0o777, (saved / "notes.txt").stat().st_ino) == (0o700, inode)
    assert not (saved / "messages.parquet").exists()
    assert (saved / "notes.txt").read_text() == "mine"
    assert (saved / "figures" / "energy.png").read_text() == "picture"
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize(
    "occupant",
    [
        {"thesis.tex": "precious"},
        {"run.json": '{"learning_rate": 0.1}'},
        {"run.json": "not json"},
        {"run.json": '{"format": "neurosim run", "version": 99}'},
    ],
)
def test_a_folder_that_is_not_a_saved_run_is_left_alone(run, tmp_path, occupant):
    for name, text in occupant.items():
        (tmp_path / name).write_text(text)
    before = listing(tmp_path)
    with pytest.raises(FileExistsError, match="will not overwrite"):
        run.save(tmp_path)
    with pytest.raises(ValueError, match="it is a file"):
        run.save(tmp_path / name)
    assert listing(tmp_path) == before


def test_a_users_file_with_one_of_our_names_is_left_alone(three, run, tmp_path):
    ns.simulate(three, "---").save(tmp_path / "run")
    (tmp_path / "run" / "samples.parquet").write_text("mine")
    before = listing(tmp_path)
    with pytest.raises(FileExistsError, match=r"samples\.parquet"):
        run.save(tmp_path / "run")
    assert listing(tmp_path) == before


def test_the_working_directory_is_not_replaced(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="you are working in it"):
        run.save(".")


def test_a_kill_or_ctrl_c_between_the_two_renames_leaves_the_earlier_run_whole(
    three, run, saved, tmp_path_factory, monkeypatch
):
    rename, killed = Path.rename, tmp_path_factory.mktemp("killed")

    def die_before_swapping_in(source, target):
        if source.name.endswith(".partial"):
            shutil.copytree(saved.parent, killed, dirs_exist_ok=True)  # as a kill would leave it
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", die_before_swapping_in)
        with pytest.raises(KeyboardInterrupt):
            ns.simulate(three, "---").save(saved)
    assert list(saved.parent.iterdir()) == [saved]
    assert_same_run(run, ns.load(saved))
    assert not (killed / "run").exists()
    assert_same_run(run, ns.load(killed / "run"))
    ns.simulate(three, "---", seed=5).save(killed / "run")
    assert ns.load(killed / "run").seed == 5


def test_notes_that_parquet_cannot_hold_are_named(pair, tmp_path):
    sim = ns.Simulation(pair, "+-")
    sim.note(thing=object())
    with pytest.raises(ValueError, match="cannot save the run's notes"):
        sim.run().save(tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("harm", ["delete", "truncate", "flip a bit"])
def test_damage_to_any_file_is_named(saved, harm):
    for file, content in listing(saved).items():
        middle = len(content) // 2
        if harm == "delete":
            file.unlink()
        elif harm == "truncate":
            file.write_bytes(content[:middle])
        else:
            file.write_bytes(
                content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
            )
        with pytest.raises(ns.SavedRunError, match=file.name):
            ns.load(saved)
        file.write_bytes(content)


def test_a_newer_format_is_refused_and_a_reformatted_manifest_is_not(run, saved):
    manifest = json.loads((saved / "run.json").read_text())
    (saved / "run.json").write_text(json.dumps(manifest, indent=8).replace("\n", "\r\n"))
    assert_same_run(run, ns.load(saved))
    (saved / "run.json").write_text(json.dumps(manifest | {"version": 3}))
    with pytest.raises(ns.SavedRunError, match=r"version 3.*Upgrade"):
        ns.load(saved)


def test_a_missing_run_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        ns.load(tmp_path / "nowhere")


@pytest.mark.parametrize("name", ["version-1-dense", "version-1-sparse"])
def test_runs_saved_by_the_first_release_open_and_their_seeds_still_repeat_them(name):
    folder = SAVED / name
    run = ns.load(folder)
    assert len(run.flips) > 20
    for file in folder.glob("*.parquet"):
        pd.testing.assert_frame_equal(getattr(run, file.stem), pd.read_parquet(file))
    assert_same_run(run, ns.simulate(**run.settings))


def test_saved_results_with_own_neurons_groups_and_a_pathway_open_whole():
    run, many = ns.load(SAVED / "version-2-run"), ns.load(SAVED / "version-2-ensemble")
    for name in ("flips", "trajectory", "samples", "variables", "messages", "wake_log"):
        frame = pd.read_parquet(SAVED / f"version-2-run/{name}.parquet")
        pd.testing.assert_frame_equal(getattr(run, name), frame)
    assert run.interventions["action"].tolist() == ["set_thresholds", "flip", "cut", "cut"]
    frame = pd.read_parquet(SAVED / "version-2-ensemble/runs.parquet")
    pd.testing.assert_frame_equal(many.runs, frame)
    for kept in (run.settings, many.settings):
        assert kept["links"] == ns.Groups([0, 0, 1], between=ns.Links(0.5, every=1))
        assert kept["pathways"][0].links == ns.Links(2)
        assert kept["neurons"][2] == ns.Graded(2)


def test_a_run_of_the_first_release_keeps_its_margins_and_drops_an_ignored_delay():
    run = ns.load(SAVED / "version-1-wide-margins")
    assert run.network.field("00").tolist() == [0, 0]  # a new network has -5 here
    assert run.links.delay.tolist() == [[0, 0.5], [0.5, 0.5]]
    assert run.flips.equals(pd.read_parquet(SAVED / "version-1-wide-margins/flips.parquet"))
    assert_same_run(run, ns.simulate(**run.settings))
