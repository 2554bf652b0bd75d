"""The folder in which a sweep keeps its finished calls, with a Parquet file for each."""

import contextlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from neurosim.discrete.seeds import resolve_seed
from neurosim.results.storage import OccupiedError, PathLike, check_writable, replacing
from neurosim.studies.sweep import call_file
from neurosim.studies.sweep.call_file import Finished
from neurosim.studies.sweep.fingerprint import PYTHON, fingerprint

FORMAT, VERSION, MANIFEST = "neurosim sweep", 2, "sweep.json"


class Store:
    """Opening a store writes nothing. It refuses a store of another seed or fingerprint."""

    def __init__(
        self, path: PathLike, function: Callable[..., Any], seed: int | None, trust: bool
    ) -> None:
        self.folder, self._function = Path(path).expanduser().absolute(), function
        self._saved = saved = self._read_manifest()
        self.seed = resolve_seed(saved.get("seed") if seed is None else seed)
        if saved and saved["seed"] != self.seed:
            raise ValueError(
                f"the store {self.folder} was made with seed={saved['seed']}; got {self.seed}. "
                "Use that seed, or another store"
            )
        self._first_version = saved.get("first_version", saved.get("version", VERSION))
        # For each version of Python, the digests that each part of the function may have.
        self._accepted: dict[str, dict[str, list[str]]] = saved.get("fingerprints", {})
        self._at_start = fingerprint(function)
        self.knows_function = PYTHON in self._accepted
        known = self._accepted.get(PYTHON, {})
        changed = [name for name, part in self._at_start.items() if part not in known.get(name, ())]
        if self.knows_function and changed:
            if not trust and any(self.folder.glob("*.parquet")):
                raise self.refusal(f"these differ: {', '.join(sorted(changed))}")
            self._accepted = {}

    def refusal(self, evidence: str) -> ValueError:
        return ValueError(
            f"the store {self.folder} was made with another function; {evidence}. Use another "
            "store, or pass trust_store=True if the finished points are still right"
        )

    def _read_manifest(self) -> dict[str, Any]:
        folder = self.folder
        if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
            return {}
        try:
            saved = json.loads((folder / MANIFEST).read_bytes())
            is_ours = saved["format"] == FORMAT and isinstance(saved["version"], int)
        except (OSError, ValueError, KeyError, TypeError):
            is_ours = False
        if not is_ours:
            raise OccupiedError(
                f"{folder} is not a sweep's store: it has no valid {MANIFEST}. "
                "Choose a new or empty folder"
            )
        if saved["version"] > VERSION:
            raise ValueError(f"{folder} has format version {saved['version']}. Upgrade neurosim")
        digests = saved.get("function" if saved["version"] == 1 else "fingerprints")
        if not isinstance(saved.get("seed"), int) or not isinstance(digests, dict):
            raise ValueError(f"{folder / MANIFEST} is damaged. Use another store")
        return saved

    def check_writable(self, keys: Iterable[str]) -> None:
        """Refuse now if these calls could not be kept once they are computed."""
        for path in (
            self.folder,
            self.folder / MANIFEST,
            *filter(Path.exists, map(self._file, keys)),
        ):
            check_writable(path)

    def accept_function(self) -> None:
        """Record the function as it was at the start, and as its calls have left it.

        Calls may change its counters and caches, and a later sweep may begin from either state.
        """
        known = dict(self._accepted.get(PYTHON, {}))
        for name, digest in (*self._at_start.items(), *fingerprint(self._function).items()):
            known[name] = sorted({*known.get(name, ()), digest})
        self._accepted, self.knows_function = self._accepted | {PYTHON: known}, True
        manifest = {"format": FORMAT, "version": VERSION, "first_version": self._first_version}
        manifest |= {"seed": self.seed, "fingerprints": self._accepted}
        if manifest != self._saved:
            with contextlib.suppress(PermissionError):  # a read-only store can still be read
                self._write(self.folder / MANIFEST, json.dumps(manifest, indent=2).encode())
                self._saved = manifest

    def _write(self, file: Path, content: bytes) -> None:
        check_writable(self.folder)
        with replacing(file) as stream:
            stream.write(content)

    def _file(self, key: str) -> Path:
        return self.folder / f"{key}.parquet"

    def get(self, key: str) -> Finished | None:
        """A stored call, or None if its file is missing or unreadable."""
        if not (file := self._file(key)).exists():
            return None
        if (frame := call_file.read_frame(content := file.read_bytes())) is None:
            return None
        if not call_file.is_unchanged(content, needs_seal=self._first_version > 1):
            raise OccupiedError(
                f"will not use or overwrite {file}: it has changed since it was saved. "
                "Move it away or delete it, and that call will be computed again"
            )
        return call_file.decode(content, frame)

    def put(self, key: str, seed: int, finished: Finished) -> None:
        self._write(self._file(key), call_file.encode(finished, seed))

    def is_older_than(self, key: str, file: PathLike) -> bool:
        """Whether `file` exists, and was modified after this call was stored."""
        try:
            return Path(file).stat().st_mtime > self._file(key).stat().st_mtime
        except (OSError, ValueError):  # most strings name no file
            return False
