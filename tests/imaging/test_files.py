import struct
import zlib

import cv2
import numpy as np
import pytest

from inspector.imaging.files import UnreadableError, list_images, read_image, write_image
from inspector.imaging.jpeg import decode_plain_jpeg
from tests.support import strip

GREY = strip(holes=[(300, 100)])


@pytest.mark.parametrize("name", ["a.png", "Stahl ü 鋼.TIF"])
@pytest.mark.parametrize(
    "saved",
    [
        GREY,
        cv2.cvtColor(GREY, cv2.COLOR_GRAY2BGR),
        cv2.cvtColor(GREY, cv2.COLOR_GRAY2BGRA),
        GREY.astype(np.uint16) * 257,
        GREY.astype(np.uint16) << 4,
        GREY.astype(np.uint16) << 2,
    ],
    ids=["grey", "colour", "alpha", "16 bits", "12 bits", "10 bits"],
)
def test_every_way_of_saving_gives_the_same_pixels(tmp_path, name, saved):
    write_image(tmp_path / name, saved)
    assert np.array_equal(read_image(tmp_path / name), GREY)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif"])
def test_half_a_file_is_refused(tmp_path, suffix):
    data = cv2.imencode(suffix, GREY)[1].tobytes()
    path = tmp_path / f"cut{suffix}"
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(UnreadableError, match="damaged"):
        read_image(path)


def test_further_pages_are_not_passed_over_in_silence(tmp_path):
    cv2.imwritemulti(str(tmp_path / "two.tif"), [GREY, GREY])
    with pytest.raises(UnreadableError, match="several pages"):
        read_image(tmp_path / "two.tif")


def test_a_vast_image_is_refused_by_its_header(tmp_path):
    data = bytearray(cv2.imencode(".png", GREY)[1].tobytes())
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "vast.png").write_bytes(data)
    with pytest.raises(UnreadableError, match="200 million pixels"):
        read_image(tmp_path / "vast.png")


def test_listing_is_in_natural_order_without_strays(tmp_path):
    for name in ["f10.png", "F2.JPG", "f1.bmp", "Thumbs.db", "._f1.png", "f1.types.png"]:
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["f1.bmp", "F2.JPG", "f10.png"]


def test_a_hot_pixel_does_not_darken_a_twelve_bit_image(tmp_path):
    saved = GREY.astype(np.uint16) << 4
    saved[5, 300] = 65_535
    write_image(tmp_path / "hot.png", saved)
    assert (read_image(tmp_path / "hot.png") != GREY).sum() == 1


JPEG = cv2.imencode(".jpg", GREY)[1].tobytes()
END = b"\xff\xd9"
PADDED = JPEG.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)


@pytest.mark.parametrize(
    "data",
    [
        JPEG[: len(JPEG) // 2] + END,
        JPEG[: len(JPEG) // 3] + JPEG[len(JPEG) // 2 :],
        PADDED[: len(PADDED) // 2] + END,
    ],
    ids=["end lost", "middle lost", "padded and end lost"],
)
def test_a_jpeg_with_lost_data_is_refused_despite_its_end_marker(tmp_path, data):
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(UnreadableError, match="damaged"):
        read_image(tmp_path / "a.jpg")


@pytest.mark.parametrize(
    "data",
    [PADDED, JPEG + bytes(99), JPEG[:-2] + bytes(20) + END],
    ids=["header", "after the end", "before the end"],
)
def test_a_padded_jpeg_is_read(tmp_path, data):
    (tmp_path / "a.jpg").write_bytes(data)
    assert cv2.absdiff(read_image(tmp_path / "a.jpg"), GREY).mean() < 2


@pytest.mark.parametrize("shape", [(61, 203), (61, 203, 3)])
@pytest.mark.parametrize("is_progressive", [0, 1])
def test_a_plain_jpeg_gives_the_same_pixels_as_opencv(shape, is_progressive):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    _, file = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_PROGRESSIVE, is_progressive))
    expected = cv2.imdecode(file, cv2.IMREAD_GRAYSCALE)
    assert np.array_equal(decode_plain_jpeg(file.tobytes()), expected)
