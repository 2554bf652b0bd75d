"""The folder in which a sweep keeps its finished points, a Parquet file for each."""

import json
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from neurosim.model.seeds import resolve_seed
from neurosim.storage import PARQUET_ERRORS, OccupiedError, PathLike
from neurosim.studies.fingerprint import fingerprint

FORMAT, VERSION, MANIFEST = "neurosim sweep", 1, "sweep.json"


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
            is_ours = saved["format"] == FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            is_ours = False
        if not is_ours:
            raise OccupiedError(
                f"{folder} is not a sweep's store: it has no valid {MANIFEST}. "
                "Choose a new or empty folder"
            )
        if saved["version"] > VERSION:
            raise ValueError(f"{folder} has format version {saved['version']}. Upgrade neurosim")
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
        self._folder.mkdir(parents=True, exist_ok=True)
        self._write(
            MANIFEST, json.dumps(manifest | {"function": self._accepted}, indent=2).encode()
        )

    def _write(self, name: str, content: bytes) -> None:
        partial = self._folder / f".{secrets.token_hex(8)}.partial"
        try:
            with partial.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(self._folder / name)
        finally:
            partial.unlink(missing_ok=True)

    def get(self, key: str) -> pd.DataFrame | None:
        """A call's results, or None if it has none that can be read."""
        try:
            saved = pd.read_parquet(
                self._folder / f"{key}.parquet", page_checksum_verification=True
            )
        except (OSError, ValueError):
            return None
        return saved.drop(columns="seed")

    def put(self, key: str, seed: int, results: pd.DataFrame) -> None:
        try:
            # The seed also keeps the rows of a frame that has no columns.
            content = results.assign(seed=seed).to_parquet(index=False, write_page_checksum=True)
        except PARQUET_ERRORS as error:
            raise ValueError(
                f"with store=, results must be numbers, strings or lists of them: {error}"
            ) from None
        self._write(f"{key}.parquet", content)

    def close(self) -> None:
        """Also accept the function as running it has left it, with its counters and caches."""
        self._accept(fingerprint(self._function))
