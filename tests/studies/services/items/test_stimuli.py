import io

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
