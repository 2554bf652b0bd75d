"""The folder that holds a saved result: a manifest in JSON, arrays in npz and frames in Parquet."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

PathLike = str | os.PathLike[str]
Pieces = Mapping[str, Iterable[pd.DataFrame]]  # frames by name, each some rows at a time

FORMATS = {"neurosim run": "run", "neurosim ensemble": "ensemble"}
VERSION = 1
MANIFEST = "run.json"
ARRAYS = "arrays.npz"
PARQUET_ERRORS = (TypeError, ValueError, NotImplementedError, OverflowError)  # of unfit values
_ROWS_PER_GROUP = 1 << 19
_FILE_BROWSER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class SavedRunError(ValueError):
    """A folder is not a saved run, is damaged, or comes from a newer neurosim."""


class OccupiedError(FileExistsError, ValueError):
    """Saving there would destroy something that is not a saved run."""


class Contents(NamedTuple):
    kind: str  # "run" or "ensemble"
    facts: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    frames: dict[str, pd.DataFrame]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream that becomes the file once it is complete: a failure leaves an earlier one whole."""
    file = Path(path).expanduser().resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    staging = file.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with staging.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            shutil.copymode(file, staging)
        staging.replace(file)
    except OSError as error:
        if error.filename in (None, str(staging)) and error.errno:
            error.filename = str(file)  # the name that the user knows
        raise
    finally:
        staging.unlink(missing_ok=True)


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
    if not isinstance(manifest, dict) or str(manifest.get("format")) not in FORMATS:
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
    if folder.is_file():
        raise SavedRunError(f"{folder} is a file; give the folder that the run was saved as")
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
    return Contents(FORMATS[manifest["format"]], manifest["run"], arrays, loaded)


def check_destination(path: PathLike) -> set[str]:
    """The files of the run already saved at `path`. Refuses any other occupant."""
    folder = Path(path).expanduser().resolve()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise OccupiedError(f"cannot save in {nearest}: it is a file. A run is saved as a folder")
    if Path.cwd().is_relative_to(folder):
        raise OccupiedError(
            f"cannot save to {folder}: saving replaces the folder, and you are working in it. "
            "Name a folder inside it"
        )
    if nearest != folder or {entry.name for entry in folder.iterdir()} <= _FILE_BROWSER_LITTER:
        return set()
    try:
        return {MANIFEST, *_read_manifest(folder)["files"]}
    except SavedRunError as error:
        raise OccupiedError(f"will not overwrite: {error}. Choose a new or empty folder") from None


def _write_frame(file: Path, pieces: Iterable[pd.DataFrame]) -> None:
    tables = (pa.Table.from_pandas(piece, preserve_index=False) for piece in pieces)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            for batch in table.to_batches(_ROWS_PER_GROUP):
                writer.write_batch(batch)


def _fill(folder: Path, contents: Contents, derived: Pieces) -> None:
    np.savez(folder / ARRAYS, **contents.arrays)  # type: ignore[arg-type]
    whole = {name: [frame] for name, frame in contents.frames.items()}
    for name, pieces in {**whole, **derived}.items():
        try:
            _write_frame(folder / f"{name}.parquet", pieces)
        except PARQUET_ERRORS as error:
            raise ValueError(f"cannot save the run's {name} as Parquet: {error}") from None
    files = {file.name: _digest(file) for file in sorted(folder.iterdir())}
    manifest: dict[str, Any] = {"format": f"neurosim {contents.kind}", "version": VERSION}
    manifest |= {"run": contents.facts, "files": files}
    manifest["checksum"] = _seal(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    for file in folder.iterdir():
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())


def _finish_swap(folder: Path) -> None:
    """Put the earlier run back if the new one is not in place, and otherwise clear it away."""
    previous = _previous(folder)
    if not previous.exists():
        return
    if not folder.exists():
        previous.rename(folder)
        return
    own = _read_manifest(previous)["files"] if (previous / MANIFEST).exists() else {}
    for entry in list(previous.iterdir()):
        if entry.name in own:
            entry.unlink()
        elif entry.name != MANIFEST and not (folder / entry.name).exists():
            entry.rename(folder / entry.name)  # the user's
    (previous / MANIFEST).unlink(missing_ok=True)
    previous.rmdir()


def write(path: PathLike, contents: Contents, derived: Pieces | None = None) -> None:
    """Build the folder beside its place and swap it in: a failure leaves the earlier run whole.

    The `derived` frames are never in memory as a whole.
    """
    folder = Path(path).expanduser().resolve()
    _finish_swap(folder)  # in case an earlier save was killed
    replaced = check_destination(folder)
    staging = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}.partial")
    staging.mkdir(parents=True)
    try:
        _fill(staging, contents, derived or {})
        if folder.exists():
            for file in staging.iterdir():
                if file.name not in replaced and (folder / file.name).exists():
                    raise OccupiedError(
                        f"will not overwrite {folder / file.name}: it is not part of the run saved "
                        "there. Move it away"
                    )
            shutil.copymode(folder, staging)
            folder.rename(_previous(folder))
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _finish_swap(folder)
