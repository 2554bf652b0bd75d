"""A damaged file of patterns is read correctly, or is named in an error."""

import contextlib
import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from mishaps import RANDOM, mangled
from PIL import Image

import neurosim as ns


def pattern_files():
    marks = np.random.default_rng(0).integers(2, size=(4, 6))
    files = {
        "art.txt": b"#..#\n.##.\n#...\n\n..##\n#..#\n.#.#\n",
        "table.csv": pd.DataFrame(marks).to_csv().encode(),
        "plain.csv": b"1;-1;-1;1\r\n-1;1;1;-1\r\n1;-1;-1;-1\r\n",
    }
    np.save(stream := io.BytesIO(), marks)
    files["array.npy"] = stream.getvalue()
    for kind in ("png", "gif", "bmp", "jpeg", "tiff", "ppm"):
        Image.fromarray(255 * marks.astype(np.uint8)).save(stream := io.BytesIO(), kind)
        files[f"picture.{kind}"] = stream.getvalue()
    return files


@given(st.sampled_from(list(pattern_files().items())), RANDOM)
def test_a_mangled_file_of_patterns_gives_patterns_or_is_named(tmp_path, sample, random):
    file = tmp_path / sample[0]
    file.write_bytes(mangled(sample[1], random))
    try:
        patterns = ns.read_patterns(file)
    except ValueError as error:
        assert str(error).startswith(f"{file}: ")
    else:
        assert patterns.size and set(patterns.flat) <= {-1, 1}


def test_a_png_with_any_byte_changed_is_never_misread(tmp_path):
    file, content = tmp_path / "picture.png", pattern_files()["picture.png"]
    file.write_bytes(content)
    right = ns.read_patterns(file)
    for place, bit in np.ndindex(len(content), 8):
        file.write_bytes(
            content[:place] + bytes([content[place] ^ 1 << bit]) + content[place + 1 :]
        )
        with contextlib.suppress(ValueError):
            assert np.array_equal(ns.read_patterns(file), right)
