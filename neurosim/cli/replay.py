"""What `neurosim replay` does, given its parsed arguments."""

import argparse
from pathlib import Path

import neurosim as ns
from neurosim.cli import file_options
from neurosim.files.wording import option
from neurosim.plot.replay_page.page import check_page_path, replay


def _load(folder: Path) -> ns.Run:
    saved = ns.load(folder)
    if not isinstance(saved, ns.Run):
        raise ValueError(
            f"{folder} holds an ensemble, and a replay shows single runs. "
            "Save one of them: ns.load(folder).run(0).save(another_folder)"
        )
    return saved


def run(arguments: argparse.Namespace) -> None:
    folders: list[Path] = arguments.runs
    if len(folders) > 2:
        raise ValueError(f"a replay shows one run, or two side by side; got {len(folders)} folders")
    names = [folder.resolve().name for folder in folders]
    out = arguments.out or Path(f"{names[0]}.html")
    check_page_path(out)
    if len(set(names)) < len(names):
        names = [f"{letter}: {folder}" for letter, folder in zip("AB", folders, strict=True)]
    runs = [_load(folder) for folder in folders]
    options = file_options(arguments)
    if options and not arguments.cities:
        raise ValueError(f"{option(*options.popitem())} applies only to the file after --cities")
    if cities := arguments.cities and ns.problems.TSP.read(arguments.cities, **options):
        print(f"{cities._summary}. {cities._hint}".strip())
    title = " and ".join(names) if arguments.title is None else arguments.title
    shown = dict(zip(names, runs, strict=True)) if len(runs) == 2 else runs
    replay(shown, out, title=title, cities=cities)
    print(f"The page is {out}. Open it in a browser; it needs no network.")
