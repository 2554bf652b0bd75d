"""The folder that holds a saved result: a manifest in JSON, arrays in npz and frames in Parquet."""

import errno
import hashlib
import json
import logging
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

PathLike = str | os.PathLike[str]
Pieces = Mapping[str, Iterable[pd.DataFrame]]  # each frame by name, as blocks of rows

# The format of each kind of result, and the version of it that is written. Older ones are read too.
FORMATS = {
    "neurosim run": 2,
    "neurosim ensemble": 2,
    "neurosim sample": 1,
    "neurosim annealing": 1,
}
MANIFEST = "run.json"
ARRAYS = "arrays.npz"
PARQUET_ERRORS = (TypeError, ValueError, NotImplementedError, OverflowError)  # unsupported values
_ROWS_PER_GROUP = 1 << 19
_MANIFEST_KEYS = {"format", "version", "run", "files", "checksum"}
_FILE_BROWSER_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}


class SavedRunError(ValueError):
    """A folder is not a saved run, is damaged, or comes from a newer neurosim."""


class OccupiedError(FileExistsError, ValueError):
    """Saving there would destroy something that the user made or changed."""


class Contents(NamedTuple):
    kind: str  # the last word of its format, such as "run"
    facts: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    frames: dict[str, pd.DataFrame]


def is_protected(path: Path) -> bool:
    """Whether an existing file or folder is read-only. Without write bits it is so for root too."""
    return not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK)


def _read_only_error(path: Path) -> PermissionError:
    advice = "Nothing was saved. Make it writable, or save somewhere else"
    return PermissionError(errno.EACCES, f"This is read-only. {advice}", str(path))


def check_writable(path: PathLike) -> Path:
    """Refuse a file or folder that is read-only, or that cannot be made. Returns its full path."""
    # A rename asks only for the permission of the parent, so the system would not refuse for us.
    target = Path(path).expanduser().resolve()
    parent = next((place for place in target.parents if place.exists()), target)
    if not parent.is_dir():
        raise OccupiedError(f"cannot save in {parent}: it is a file, not a folder")
    if target.exists() and is_protected(target):
        raise _read_only_error(target)
    if not (target.is_dir() or os.access(parent, os.W_OK)):
        raise _read_only_error(parent)
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write a file atomically: it takes the place of an earlier one only when it is complete."""
    file = check_writable(path)
    if file.exists() and not file.is_file():
        raise OccupiedError(f"will not overwrite {file}: it is not an ordinary file")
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
    version, newest = manifest.get("version"), FORMATS[manifest["format"]]
    if isinstance(version, int) and version > newest:
        raise SavedRunError(
            f"{folder} has format version {version}, and this neurosim reads up to {newest}. "
            "Upgrade to a newer neurosim"
        )
    if version not in range(1, newest + 1) or manifest.get("checksum") != _seal(manifest):
        raise SavedRunError(f"{file} is damaged: it has changed since it was saved")
    return manifest


def read(path: PathLike, frames: Mapping[str, tuple[str, ...]]) -> Contents:
    """The contents of a saved result. `frames` names, for each kind, which frames to read."""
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
    kind = manifest["format"].removeprefix("neurosim ")
    present = [name for name in frames.get(kind, ()) if f"{name}.parquet" in manifest["files"]]
    loaded = {name: pd.read_parquet(folder / f"{name}.parquet") for name in present}
    return Contents(kind, manifest["run"], arrays, loaded)


def _edited_files(folder: Path, manifest: dict[str, Any]) -> list[Path]:
    """The files of a saved run that have changed since it was saved. Missing ones do not count."""
    edited = [folder / MANIFEST] if manifest.keys() - _MANIFEST_KEYS else []
    for name, digest in manifest["files"].items():
        if (file := folder / name).exists() and not (file.is_file() and _digest(file) == digest):
            edited.append(file)
    return edited


def check_destination(path: PathLike) -> set[str]:
    """Refuse a folder in which saving would harm something. Returns the files of the run in it."""
    folder = Path(path).expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise OccupiedError(f"cannot save in {folder}: it is a file. A run is saved as a folder")
    if Path.cwd().is_relative_to(folder):
        raise OccupiedError(
            f"cannot save to {folder}: saving replaces the folder, and you are working in it. "
            "Name a folder inside it"
        )
    check_writable(folder)
    check_writable(_previous(folder).with_suffix(".partial"))  # the new run is built beside it
    if not folder.exists() or {entry.name for entry in folder.iterdir()} <= _FILE_BROWSER_FILES:
        return set()
    try:
        manifest = _read_manifest(folder)
    except SavedRunError as error:
        raise OccupiedError(f"will not overwrite: {error}. Choose a new or empty folder") from None
    names = {MANIFEST, *manifest["files"]}
    for entry in sorted(folder.iterdir()):
        # The user's own entries move to the new folder, and only a writable folder can be moved.
        is_folder = entry.is_dir() and not entry.is_symlink()
        if (entry.name in names or is_folder) and is_protected(entry):
            raise _read_only_error(entry)
    if edited := _edited_files(folder, manifest):
        raise OccupiedError(
            f"will not overwrite {edited[0]}: it has changed since it was saved. "
            "Rename or delete it, or save to another folder"
        )
    return names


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
    format_name = f"neurosim {contents.kind}"
    manifest: dict[str, Any] = {"format": format_name, "version": FORMATS[format_name]}
    manifest |= {"run": contents.facts, "files": files}
    manifest["checksum"] = _seal(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    for file in folder.iterdir():
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())


@contextmanager
def _unlocked(path: Path) -> Iterator[None]:
    """Let the owner write to a read-only folder for a moment, even if it is renamed meanwhile."""
    if path.is_symlink() or not path.is_dir() or os.access(path, os.W_OK):
        yield
        return
    mode, handle = path.stat().st_mode, os.open(path, os.O_RDONLY)
    try:
        os.fchmod(handle, mode | stat.S_IWUSR)
        yield
    finally:
        os.fchmod(handle, mode)
        os.close(handle)


def _finish_swap(folder: Path, approved: set[str] | None = None) -> None:
    """Put the earlier run back if the new one is not in place, and otherwise clear it away.

    `approved` names the earlier run's files, if `check_destination` has just checked them.
    Nothing else is deleted: what cannot return to `folder` is kept in a visible folder beside it.
    """
    previous = _previous(folder)
    if not previous.exists():
        return
    if not (folder / MANIFEST).exists():
        if folder.is_dir() and not any(folder.iterdir()):  # as a script makes before it saves
            folder.rmdir()
        if not folder.exists():
            previous.rename(folder)
        return
    own, disposable = _files_of_earlier_run(previous) if approved is None else (approved, approved)
    with _unlocked(previous), _unlocked(folder):
        # The manifest goes last, so that after a kill it still tells which files are ours.
        for entry in sorted(previous.iterdir(), key=lambda entry: entry.name == MANIFEST):
            if entry.name in disposable:
                entry.unlink()
            elif entry.name not in own and not os.path.lexists(folder / entry.name):
                with suppress(PermissionError), _unlocked(entry):
                    entry.rename(folder / entry.name)
    if not any(previous.iterdir()):
        previous.rmdir()
        return
    places = (folder.with_name(f"{folder.name}-recovered-{number}") for number in count(1))
    kept = previous.rename(next(place for place in places if not os.path.lexists(place)))
    logging.getLogger("neurosim").warning(
        "neurosim: an earlier save to %s did not finish. What it had hidden is in %s", folder, kept
    )


def _files_of_earlier_run(previous: Path) -> tuple[set[str], set[str]]:
    """The files of a run that an unfinished save left, and those of them that may be deleted."""
    if not (previous / MANIFEST).exists():
        return set(), set()
    names = {entry.name for entry in previous.iterdir()}
    try:
        manifest = _read_manifest(previous)
    except SavedRunError:
        return names, set()
    own = names & {MANIFEST, *manifest["files"]}
    is_locked = any(map(is_protected, [previous, *(previous / name for name in own)]))
    return own, set() if is_locked or _edited_files(previous, manifest) else own


def write(path: PathLike, contents: Contents, derived: Pieces | None = None) -> None:
    """Build the folder beside its place and swap it in, so a failure leaves the earlier run whole.

    The `derived` frames are written block by block, and are never in memory as a whole.
    """
    folder = Path(path).expanduser().resolve()
    _finish_swap(folder)  # in case an earlier save did not finish
    replaced = check_destination(folder)
    staging = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}.partial")
    staging.mkdir(parents=True)
    try:
        _fill(staging, contents, derived or {})
        if folder.exists():
            for file in staging.iterdir():
                if not os.path.lexists(earlier := folder / file.name):
                    continue
                if file.name not in replaced:
                    raise OccupiedError(
                        f"will not overwrite {earlier}: it is not part of the run saved there. "
                        "Move it away"
                    )
                shutil.copymode(earlier, file)
            shutil.copymode(folder, staging)
            folder.rename(_previous(folder))
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _finish_swap(folder, replaced)
