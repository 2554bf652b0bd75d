"""Patterns in pictures, arrays and folders."""

import numpy as np
import pytest
from PIL import Image

import neurosim as ns

PATTERNS = ns.example_patterns()[:, :, :10]
MOON = PATTERNS[3]


def draw(pattern=MOON, dark=0, light=255, zoom=1):
    levels = np.where(pattern[..., None] == 1, dark, light).astype(np.uint8)
    return Image.fromarray(levels.repeat(zoom, 0).repeat(zoom, 1).squeeze())


@pytest.fixture
def read(tmp_path):
    def read(picture, name="a.png", save=None, **options):
        picture.save(tmp_path / name, **save or {})
        return ns.read_patterns(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("picture", "name"),
    [
        *((draw(), f"a.{suffix}") for suffix in ("png", "PNG", "jpg", "pgm", "bmp", "gif", "tif")),
        (draw().convert("1"), "a.pbm"),
        (draw().convert("1"), "a.png"),
        (draw().convert("P"), "a.png"),
        (draw().convert("CMYK"), "a.jpeg"),
        (draw(dark=100, light=160), "a.png"),
        (Image.fromarray(np.where(MOON == 1, 300, 4000).astype(np.uint16)), "a.png"),
        (Image.fromarray(np.where(MOON == 1, 30, 220).astype(np.float32)), "a.tif"),
        (draw(dark=(0, 0, 255), light=(255, 255, 0)), "a.png"),
        (draw(dark=(0, 0, 0, 255), light=(0, 0, 0, 0)), "a.png"),
        (draw(dark=(0, 255), light=(0, 30)), "a.png"),
        (Image.fromarray(np.where(MOON == 1, 9000, 50000).astype(np.uint16)), "a.png"),
        (Image.fromarray(np.where(MOON == 1, 9000, 50000).astype(np.uint16)), "a.pgm"),
    ],
)
def test_dark_pixels_are_plus_one_in_every_kind_of_picture(read, picture, name):
    assert read(picture, name).tolist() == [MOON.tolist()]


@pytest.mark.parametrize("text", ["P1\n# a comment\n3 1\n1 0 0\n", "P2 3 1 15\r\n2 9 15\r\n"])
def test_pictures_typed_as_text(tmp_path, text):
    (tmp_path / "a.pnm").write_text(text)
    assert ns.read_patterns(tmp_path / "a.pnm").tolist() == [[[1, -1, -1]]]


def test_inverting_never_makes_the_transparent_a_mark(read):
    for ink, ground in [(255, 0), ((255, 255), (255, 0))]:
        assert (read(draw(dark=ink, light=ground), invert=True) == MOON).all()
    palette = draw(dark=255, light=0).convert("P")
    with pytest.raises(ValueError, match="light on a transparent ground; read it with invert"):
        read(palette, save={"transparency": 0})
    deep = Image.fromarray(np.where(MOON == 1, 9000, 0).astype(np.uint16))
    assert (read(deep, save={"transparency": 0}) == MOON).all()


@pytest.mark.parametrize(("level", "value"), [(100, 1), (127, 1), (128, -1), (200, -1)])
@pytest.mark.parametrize("shape", [None, (7, 5)])
def test_flat_grey_is_never_dithered(read, level, value, shape):
    assert (read(Image.new("L", (30, 30), level), shape=shape) == value).all()


def test_faint_ink_and_thin_lines_survive_unless_a_threshold_says_otherwise(read):
    assert (read(draw(dark=180)) == MOON).all()
    assert (read(draw(dark=180), threshold=0.5) == -1).all()
    stroke = np.full((400, 400), 255, np.uint8)
    stroke[205:210] = 0
    assert (read(Image.fromarray(stroke), shape=(20, 20))[0] == 1).sum(axis=1).tolist() == [
        0
    ] * 10 + [20] + [0] * 9


def test_a_file_for_each_grid_is_not_taken_for_rows(tmp_path):
    for index, pattern in enumerate(PATTERNS):
        np.save(tmp_path / f"{index}.npy", pattern)
    with pytest.raises(
        ValueError, match=r"may each be one picture.*\(12, 10\) for pictures.*\(10,\)"
    ):
        ns.read_patterns(tmp_path)
    assert (ns.read_patterns(tmp_path, shape=(12, 10)) == PATTERNS).all()
    np.save(tmp_path / "wide.npy", np.ones((3, 16, 16)))
    with pytest.raises(ValueError, match="Only picture files are resized"):
        ns.read_patterns(tmp_path / "wide.npy", shape=(4, 4))


def test_shape_is_rows_by_columns_after_the_camera_has_been_turned_upright(read):
    assert (read(draw(zoom=9), shape=(12, 10)) == MOON).all()
    turned = Image.Exif()
    turned[0x0112] = 6
    sideways = draw(zoom=8).rotate(90, expand=True)
    assert (read(sideways, "a.jpg", {"exif": turned}, shape=(12, 10)) == MOON).all()


@pytest.mark.parametrize(
    ("ink", "paper", "dtype", "name"),
    [
        (0, 1, np.uint8, "a.png"),
        (0, 1, np.uint16, "a.png"),
        (0, 1, np.int32, "a.tif"),
        (0.03, 1.02, np.float32, "a.tif"),
        (-0.02, 4, np.float32, "a.tif"),
    ],
)
def test_white_need_not_be_the_largest_value_of_the_type(read, ink, paper, dtype, name):
    picture = Image.fromarray(np.where(MOON == 1, ink, paper).astype(dtype))
    assert (read(picture, name) == MOON).all()
    assert (read(picture, name, threshold=0.5) == MOON).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_in_a_white_is_zero_tiff_high_values_are_ink(tmp_path, dtype):
    Image.fromarray((MOON == 1) * dtype(np.iinfo(dtype).max)).save(file := tmp_path / "a.tif")
    tag = b"\x06\x01\x03\x00\x01\x00\x00\x00"  # PhotometricInterpretation, with one value
    file.write_bytes(file.read_bytes().replace(tag + b"\x01", tag + b"\x00"))
    assert (ns.read_patterns(file) == MOON).all()


def test_the_still_image_of_an_animated_png_is_no_frame(read):
    save = {"save_all": True, "default_image": True, "append_images": list(map(draw, PATTERNS))}
    assert read(draw(-MOON), "a.png", save).tolist() == PATTERNS.tolist()


def test_pages_of_different_sizes_need_a_shape(read):
    save = {"save_all": True, "append_images": [draw(zoom=2)]}
    with pytest.raises(ValueError, match=r"page 2 has the shape \(24, 20\).*shape=\(12, 10\)"):
        read(draw(), "a.tif", save)
    assert read(draw(), "a.tif", save, shape=(12, 10)).tolist() == [MOON.tolist()] * 2


def test_every_frame_is_a_pattern(read):
    first, *others = map(draw, PATTERNS)
    assert (read(first, "a.gif", {"save_all": True, "append_images": others}) == PATTERNS).all()


def test_a_folder_is_read_in_counting_order_without_its_litter(tmp_path):
    (tmp_path / "more").mkdir()
    draw(PATTERNS[0], zoom=3).save(tmp_path / "2.png")
    draw(PATTERNS[1]).save(tmp_path / "10.PGM")
    np.save(tmp_path / "b.npy", PATTERNS[2])
    np.savetxt(tmp_path / "more" / "c.tsv", PATTERNS[3:].reshape(2, -1), "%d", "\t")
    for litter in ("LICENSE", "readme.txt", ".DS_Store", "Thumbs.db", "._2.png"):
        (tmp_path / litter).write_text("not a pattern")
    assert (ns.read_patterns(tmp_path, shape=(12, 10)) == PATTERNS).all()
    listed = [tmp_path / "more", str(tmp_path / "10.PGM")]
    assert (ns.read_patterns(listed, shape=(12, 10), invert=True) == -PATTERNS[[3, 4, 1]]).all()
    with pytest.raises(ValueError, match=r"10\.PGM.*\(12, 10\), but 2\.png has \(36, 30\)"):
        ns.read_patterns(tmp_path)


@pytest.mark.parametrize(
    "coded", [PATTERNS, PATTERNS[..., None] == 1, np.asfortranarray(PATTERNS + 1.0) / 2]
)
def test_arrays(tmp_path, coded):
    np.save(tmp_path / "a.npy", coded)
    assert (ns.read_patterns(tmp_path / "a.npy") == PATTERNS).all()


def test_what_cannot_be_a_pattern_is_refused_with_its_name(tmp_path):
    draw(zoom=20).save(tmp_path / "whole.png")
    Image.new("1", (4000, 3000)).save(tmp_path / "photo.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:150])
    (tmp_path / "text.jpg").write_text("#.#")
    (tmp_path / "empty").mkdir()
    np.save(tmp_path / "grey.npy", np.arange(256))
    np.save(tmp_path / "pickle.npy", np.array([{}], object))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "grey.npy").read_bytes()[:300])
    causes = {
        "photo.png": r"3000 x 4000 pixels.*shape=\(86, 115\)",
        "cut.png": "cannot be read",
        "text.jpg": "cannot be read",
        "empty": "",
        "grey.npy": "Binarise",
        "pickle.npy": "Object arrays",
        "cut.npy": "cannot be read",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=f"{name}.*{cause}"):
            ns.read_patterns(tmp_path / name)
    assert ns.read_patterns(tmp_path / "photo.png", shape=(86, 115)).shape == (1, 86, 115)
