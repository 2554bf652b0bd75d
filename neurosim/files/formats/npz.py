"""NumPy's `.npz`: a zip archive of named arrays, or one sparse matrix that SciPy saved."""

import io
import zipfile

from scipy import sparse

from neurosim.files.contents import Array, Entries, from_library
from neurosim.files.formats.npy import read_array
from neurosim.files.limits import check_unpacked
from neurosim.files.options import Options
from neurosim.files.source import Source, library_errors


def recognises(source: Source) -> bool:
    is_zip = source.data.startswith(b"PK\x03\x04")
    return (is_zip and b".npy" in source.data[:1000]) or source.suffix == ".npz"


def read(source: Source, options: Options) -> Array | Entries:
    with library_errors(".npz file"):
        archive = zipfile.ZipFile(io.BytesIO(source.data))
    members = archive.infolist()
    names = [member.filename.removesuffix(".npy") for member in members]
    if {"format", "shape", "data"} <= set(names):
        options.refuse("item", because="it holds one sparse matrix")
        check_unpacked(sum(member.file_size for member in members), source.most_bytes)
        with library_errors("sparse matrix"):
            matrix = sparse.load_npz(io.BytesIO(source.data))
        return from_library(matrix, "a SciPy sparse matrix")
    chosen = options.pick(names, "arrays")
    check_unpacked(members[chosen].file_size, source.most_bytes)
    with library_errors(".npz file"):
        stream = archive.open(members[chosen])
    return from_library(read_array(stream), f"the array {names[chosen]!r} of an .npz file")
