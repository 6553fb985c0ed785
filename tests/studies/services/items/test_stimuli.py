import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from analysis.errors import InputError
from studies.services.items import stimuli
from studies.services.items.stimuli import encode_image
from tests.support.uploads import image_file


def encoded(data):
    return Image.open(io.BytesIO(encode_image(data)))


def test_a_photograph_is_turned_upright_shrunk_and_stripped():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "The answer is Chicago"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photograph = image_file(size=(2800, 1400), format="JPEG", exif=exif, comment="Chicago", icc_profile=profile)
    image = encoded(photograph)
    assert (image.format, image.size, [name for name, _ in image.applist]) == ("JPEG", (700, 1400), ["APP0"])
    assert b"Chicago" not in encode_image(photograph)


@pytest.mark.parametrize(
    ("file", "colour"),
    [
        ({"mode": "RGBA", "colour": (0, 0, 0, 0)}, (255, 255, 255)),
        ({"mode": "LA", "colour": (0, 128)}, (127, 127, 127)),
        ({"mode": "P", "colour": 0, "format": "GIF", "transparency": 0}, (255, 255, 255)),
        ({"mode": "CMYK", "colour": (0, 255, 255, 0), "format": "JPEG"}, (255, 0, 0)),
        ({"mode": "I;16", "colour": 32896}, (128, 128, 128)),
        ({"mode": "1", "colour": 1}, (255, 255, 255)),
        ({"format": "WEBP", "lossless": True}, (255, 0, 0)),
    ],
)
def test_any_colour_mode_looks_as_it_did(file, colour):
    assert encoded(image_file(**file)).getpixel((5, 5)) == pytest.approx(colour, abs=3)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize(("level", "grey"), [(4095, 255), (2048, 128), (500, 31), (8224, 32), (65535, 255)])
def test_twelve_bits_in_a_sixteen_bit_file_keep_their_brightness(format, level, grey):
    assert encoded(image_file("I;16", colour=level, format=format)).getpixel((5, 5)) == pytest.approx([grey] * 3, abs=1)


def sixteen_bit_colour(level):
    """One pixel. Pillow cannot write such a PNG."""
    header, pixel = struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0), struct.pack(">B3H", 0, *[level] * 3)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(pixel), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def test_sixteen_bit_colour_is_refused_only_if_it_would_be_nearly_black():
    assert encoded(sixteen_bit_colour(32896)).getpixel((0, 0)) == (128, 128, 128)
    with pytest.raises(InputError, match="nearly black"):
        encode_image(sixteen_bit_colour(4095))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG", "WEBP"])
def test_an_image_reduced_in_strips_is_upright_and_has_no_seams(monkeypatch, format):
    monkeypatch.setattr(stimuli, "STRIP_PIXELS", 5000)
    picture, exif, file = Image.linear_gradient("L").resize((400, 600)), Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    picture.save(file, format, exif=exif)
    found = Image.open(io.BytesIO(encode_image(file.getvalue(), 60))).convert("L")
    expected = picture.rotate(-90, expand=True).resize((60, 40))
    assert np.abs(np.asarray(found, int) - np.asarray(expected, int)).max() <= 4


@pytest.mark.slow
def test_the_largest_png_is_held_in_memory_only_once(tmp_path):
    file = tmp_path / "large.png"
    file.write_bytes(image_file("RGBA", (10_000, 8_000), (255, 0, 0, 128), compress_level=1))
    script = """
import re, sys, django
from pathlib import Path
django.setup()
from studies.services.items.stimuli import encode_image
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
before = peak()
encode_image(Path(sys.argv[1]).read_bytes())
print((peak() - before) * 1024)
"""
    grown = int(subprocess.run([sys.executable, "-c", script, file], capture_output=True, check=True).stdout)
    assert grown < 1.25 * 4 * stimuli.MAX_PIXELS


def test_formats_that_take_more_memory_have_a_lower_limit():
    with pytest.raises(InputError, match="limit of 20 million"):
        encode_image(image_file(size=(5000, 4001), format="WEBP", lossless=True, method=0, quality=0))


def test_encoding_twice_loses_nothing_more():
    once = encode_image(image_file())
    assert encode_image(once) == once


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<svg onload='alert(1)'/>", "not an image"),
        (image_file(size=(400, 400), format="JPEG")[:900], "not an image"),
        (image_file(format="GIF", save_all=True, append_images=[Image.new("RGB", (40, 20), "blue")]), "animated"),
        (image_file("F", colour=0.5, format="TIFF"), "32 bits"),
        (image_file(size=(500, 500)), "limit"),
    ],
    ids=["markup", "cut short", "animated", "floating point", "too large"],
)
def test_an_image_that_cannot_be_shown_faithfully_is_refused(monkeypatch, data, cause):
    monkeypatch.setattr(stimuli, "MAX_PIXELS", 200_000)
    with pytest.raises(InputError, match=cause):
        encode_image(data)
