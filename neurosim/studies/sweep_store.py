"""The folder in which a sweep keeps its finished points, a Parquet file for each."""

import json
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from neurosim.model.seeds import resolve_seed
from neurosim.storage import OccupiedError, PathLike
from neurosim.studies.fingerprint import fingerprint

FORMAT, VERSION, MANIFEST = "neurosim sweep", 1, "sweep.json"


class Store:
    def __init__(
        self, path: PathLike, function: Callable[..., Any], seed: int | None, trust: bool
    ) -> None:
        self._folder, self._function = Path(path).expanduser(), function
        self._prints = fingerprint(function)
        self._scratch: set[str] = set()  # outside values that the function itself changes
        saved = self._read_manifest()
        self.seed = resolve_seed(saved["seed"] if saved and seed is None else seed)
        if saved:
            self._scratch = set(saved["scratch"])
            self._check_same(saved, trust)
        self._write_manifest()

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

    def _check_same(self, saved: dict[str, Any], trust: bool) -> None:
        if saved["seed"] != self.seed:
            raise ValueError(
                f"the store {self._folder} was made with seed={saved['seed']}; got {self.seed}. "
                "Use that seed, or another store"
            )
        if (changed := _differing(saved["function"], self._prints) - self._scratch) and not trust:
            raise ValueError(
                f"the store {self._folder} was made with another function; these differ: "
                f"{', '.join(sorted(changed))}. Use another store, or pass trust_store=True if the "
                "finished points are still right"
            )

    def _write_manifest(self) -> None:
        manifest = {"format": FORMAT, "version": VERSION, "seed": self.seed}
        manifest |= {"function": self._prints, "scratch": sorted(self._scratch)}
        self._folder.mkdir(parents=True, exist_ok=True)
        self._write(MANIFEST, json.dumps(manifest, indent=2).encode())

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
        """A point's results, or None if it has none that can be read."""
        try:
            return pd.read_parquet(self._folder / f"{key}.parquet", page_checksum_verification=True)
        except (OSError, ValueError):
            return None

    def put(self, key: str, results: pd.DataFrame) -> None:
        try:
            content = results.to_parquet(index=False, write_page_checksum=True)
        except (TypeError, ValueError, NotImplementedError) as error:
            raise ValueError(
                f"with store=, results must be numbers, strings or lists of them: {error}"
            ) from None
        self._write(f"{key}.parquet", content)

    def close(self) -> None:
        """Note what the function changed by running, such as a counter: that is no part of it."""
        if changed := _differing(self._prints, fingerprint(self._function)) - self._scratch:
            self._scratch |= changed
            self._write_manifest()


def _differing(first: dict[str, str], second: dict[str, str]) -> set[str]:
    return {name for name, _ in first.items() ^ second.items()}
