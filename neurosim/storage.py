"""The folder that holds a saved run: a manifest in JSON, arrays in npz and frames in Parquet."""

import hashlib
import json
import os
import secrets
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

PathLike = str | os.PathLike[str]

FORMAT = "neurosim run"
VERSION = 1
MANIFEST = "run.json"
ARRAYS = "arrays.npz"


class SavedRunError(ValueError):
    """A folder is not a saved run, is damaged, or comes from a newer neurosim."""


class OccupiedError(FileExistsError, ValueError):
    """Saving there would destroy something that is not a saved run."""


class Contents(NamedTuple):
    facts: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    frames: dict[str, pd.DataFrame]


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _seal(manifest: dict[str, Any]) -> str:
    """A checksum of the manifest that does not depend on how its file is laid out."""
    sealed = {key: manifest.get(key) for key in ("run", "files")}
    return hashlib.sha256(json.dumps(sealed, sort_keys=True).encode()).hexdigest()


def _previous(folder: Path) -> Path:
    """Where the earlier run waits in the moment between the two renames of a save."""
    return folder.with_name(f".{folder.name}.neurosim-previous")


def _read_manifest(folder: Path) -> dict[str, Any]:
    file = folder / MANIFEST
    if not file.is_file():
        raise SavedRunError(f"{folder} is not a saved run: there is no {MANIFEST} in it")
    try:
        manifest = json.loads(file.read_bytes())
    except ValueError as error:
        raise SavedRunError(f"{file} is damaged: {error}") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise SavedRunError(f"{folder} is not a saved run: neurosim did not write its {MANIFEST}")
    version = manifest.get("version")
    if isinstance(version, int) and version > VERSION:
        raise SavedRunError(
            f"{folder} has format version {version}, and this neurosim reads up to {VERSION}. "
            "Upgrade to a newer neurosim"
        )
    if version != VERSION or manifest.get("checksum") != _seal(manifest):
        raise SavedRunError(f"{file} is damaged: it has changed since it was saved")
    return manifest


def read(path: PathLike, frames: tuple[str, ...]) -> Contents:
    """The contents of a saved run, with those of the named frames that it has."""
    folder = Path(path).expanduser()
    if not folder.exists():
        if not _previous(folder.resolve()).exists():
            raise FileNotFoundError(f"there is no saved run at {folder}")
        folder = _previous(folder.resolve())
    manifest = _read_manifest(folder)
    for name, digest in manifest["files"].items():
        if not (folder / name).is_file():
            raise SavedRunError(f"the saved run {folder} is damaged: {name} is missing")
        if _digest(folder / name) != digest:
            raise SavedRunError(f"the saved run {folder} is damaged: {name} has changed")
    with np.load(folder / ARRAYS, allow_pickle=False) as archive:
        arrays = dict(archive)
    present = [name for name in frames if f"{name}.parquet" in manifest["files"]]
    loaded = {name: pd.read_parquet(folder / f"{name}.parquet") for name in present}
    return Contents(manifest["run"], arrays, loaded)


def _replaceable_files(folder: Path) -> set[str]:
    """The files of the run already saved in `folder`. Refuses any other occupant."""
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise OccupiedError(f"cannot save to {folder}: it is a file. A run is saved as a folder")
    if Path.cwd().is_relative_to(folder):
        raise OccupiedError(
            f"cannot save to {folder}: saving replaces the folder, and you are working in it. "
            "Name a folder inside it"
        )
    if not any(folder.iterdir()):
        return set()
    try:
        return {MANIFEST, *_read_manifest(folder)["files"]}
    except SavedRunError as error:
        raise OccupiedError(f"will not overwrite: {error}. Choose a new or empty folder") from None


def _fill(folder: Path, contents: Contents) -> None:
    np.savez(folder / ARRAYS, **contents.arrays)  # type: ignore[arg-type]
    for name, frame in contents.frames.items():
        try:
            frame.to_parquet(folder / f"{name}.parquet", index=False)
        except (TypeError, ValueError, NotImplementedError) as error:
            raise ValueError(f"cannot save the run's {name} as Parquet: {error}") from None
    files = {file.name: _digest(file) for file in sorted(folder.iterdir())}
    manifest = {"format": FORMAT, "version": VERSION, "run": contents.facts, "files": files}
    manifest["checksum"] = _seal(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    for file in folder.iterdir():
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())


def _carry_over(old: Path, replaced: set[str], new: Path) -> None:
    """Keep what the user has put beside the earlier run."""
    for entry in old.iterdir():
        if entry.name in replaced:
            continue
        if (new / entry.name).exists():
            raise OccupiedError(
                f"will not overwrite {entry}: it is not part of the run saved there. Move it away"
            )
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, new / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, new / entry.name, follow_symlinks=False)


def write(path: PathLike, contents: Contents) -> None:
    """Build the folder beside its place and swap it in: a failure leaves the earlier run whole."""
    folder = Path(path).expanduser().resolve()
    replaced = _replaceable_files(folder)
    previous = _previous(folder)
    if not folder.exists() and previous.exists():  # an earlier save was killed mid-swap
        previous.rename(folder)
        replaced = _replaceable_files(folder)

    staging = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}.partial")
    staging.mkdir(parents=True)
    try:
        _fill(staging, contents)
        if folder.exists():
            _carry_over(folder, replaced, staging)
            shutil.rmtree(previous, ignore_errors=True)
            folder.rename(previous)
        staging.rename(folder)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        if not folder.exists() and previous.exists():
            previous.rename(folder)
        raise
    shutil.rmtree(previous, ignore_errors=True)
