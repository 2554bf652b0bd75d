"""The folder in which a sweep keeps its finished points, a Parquet file for each."""

import hashlib
import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from neurosim.discrete.seeds import resolve_seed
from neurosim.results.storage import PARQUET_ERRORS, OccupiedError, PathLike, replacing
from neurosim.studies.sweep.fingerprint import fingerprint

FORMAT, VERSION, MANIFEST = "neurosim sweep", 1, "sweep.json"

# Parquet's own checksums leave out its footer, which holds the names, types and number of rows.
_SEAL, _BLANK = "neurosim sha256 ", "0" * 64


def _sealed(content: bytes) -> bytes:
    """The file with its own digest in the blank after the seal."""
    digest = hashlib.sha256(content).hexdigest()
    return content.replace(f"{_SEAL}{_BLANK}".encode(), f"{_SEAL}{digest}".encode())


def _is_intact(content: bytes) -> bool:
    """A file without a seal passes."""
    blank = re.sub(f"(?<={_SEAL})[0-9a-f]{{64}}".encode(), _BLANK.encode(), content)
    return _sealed(blank) == content


class Store:
    def __init__(
        self, path: PathLike, function: Callable[..., Any], seed: int | None, trust: bool
    ) -> None:
        self._folder, self._function = Path(path).expanduser(), function
        prints, saved = fingerprint(function), self._read_manifest()
        self.seed = resolve_seed(saved["seed"] if saved and seed is None else seed)
        self._accepted: dict[str, list[str]] = {}  # the digests that each of its parts may have
        if saved and not self._check_same(saved, prints, trust):
            self._accepted = saved["function"]
        self._accept(prints)

    def _read_manifest(self) -> dict[str, Any] | None:
        folder = self._folder
        if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
            return None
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
        if not isinstance(saved.get("seed"), int) or not isinstance(saved.get("function"), dict):
            raise ValueError(f"{folder / MANIFEST} is damaged. Use another store")
        return saved

    def _check_same(self, saved: dict[str, Any], prints: dict[str, str], trust: bool) -> set[str]:
        """Returns the parts of the function that differ, which only trust allows."""
        if saved["seed"] != self.seed:
            raise ValueError(
                f"the store {self._folder} was made with seed={saved['seed']}; got {self.seed}. "
                "Use that seed, or another store"
            )
        changed = {name for name in prints if prints[name] not in saved["function"].get(name, ())}
        if changed and not trust:
            raise ValueError(
                f"the store {self._folder} was made with another function; these differ: "
                f"{', '.join(sorted(changed))}. Use another store, or pass trust_store=True if the "
                "finished points are still right"
            )
        return changed

    def _accept(self, prints: dict[str, str]) -> None:
        for name, digest in prints.items():
            self._accepted[name] = sorted({*self._accepted.get(name, ()), digest})
        manifest = {"format": FORMAT, "version": VERSION, "seed": self.seed}
        self._write(
            MANIFEST, json.dumps(manifest | {"function": self._accepted}, indent=2).encode()
        )

    def _write(self, name: str, content: bytes) -> None:
        with replacing(self._folder / name) as stream:
            stream.write(content)

    def get(self, key: str) -> pd.DataFrame | None:
        """A call's results, or None if it has none that can be read."""
        try:
            if not _is_intact(content := (self._folder / f"{key}.parquet").read_bytes()):
                return None
            saved = pd.read_parquet(io.BytesIO(content), page_checksum_verification=True)
            saved.attrs.pop("seal", None)
            return saved.drop(columns="seed")
        except (OSError, KeyError, *PARQUET_ERRORS):
            return None

    def put(self, key: str, seed: int, results: pd.DataFrame) -> None:
        frame = results.assign(seed=seed)  # which also keeps the rows of a frame without columns
        frame.attrs["seal"] = _SEAL + _BLANK
        try:
            content = frame.to_parquet(index=False, write_page_checksum=True)
        except PARQUET_ERRORS as error:
            raise ValueError(
                f"with store=, results must be numbers, strings or lists of them: {error}"
            ) from None
        self._write(f"{key}.parquet", _sealed(content))

    def close(self) -> None:
        """Also accept the function as running it has left it, with its counters and caches."""
        self._accept(fingerprint(self._function))
