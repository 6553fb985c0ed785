"""Stimulus files: images re-encoded without metadata, texts, and records of fields.

Each error message is the rest of a sentence, which the caller begins with the file's name.
"""

import io
import json
import math
import secrets
from collections.abc import Iterable
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from PIL import ExifTags, Image, ImageCms, ImageOps

from analysis.errors import InputError
from studies.models import Item
from studies.models.conditions import Explanation, explanation_kind
from studies.models.design import StimulusKind

FOLDER = "stimuli/"
LONGEST_SIDE = 1400
THUMBNAIL_SIDE = 160
MAX_PIXELS = 80_000_000
# These decoders hold several copies of a picture at once.
MAX_PIXELS_BY_FORMAT = {"WEBP": 20_000_000, "AVIF": 20_000_000}
STRIP_PIXELS = 1_000_000
MAX_TEXT = 10_000
MAX_FIELDS = 50
IMAGE_FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"]
KINDS = {
    **dict.fromkeys(["jpg", "jpeg", "jfif", "png", "webp", "gif", "bmp", "tif", "tiff", "avif"], StimulusKind.IMAGE),
    "txt": StimulusKind.TEXT,
    "json": StimulusKind.FIELDS,
}


def kind_of(path: str) -> StimulusKind | None:
    return KINDS.get(path.rpartition(".")[2].lower())


def read_text(data: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read().strip()
    except UnicodeDecodeError:
        raise InputError("is not text in UTF-8. Save it again with that encoding.") from None


def read_fields(data: bytes) -> list[list[str]]:
    try:
        # Numbers stay as they were written, so that 1.50 is shown as 1.50.
        record = json.loads(data, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        raise InputError("is not valid JSON.") from None
    if not isinstance(record, dict) or any(isinstance(value, dict | list) for value in record.values()):
        raise InputError('must hold one flat record, such as {"Age": 49, "State": "Ohio"}.')
    return [[name, "" if value is None else str(value)] for name, value in record.items()]


def check_stimulus(item: Item) -> None:
    """Refuse a text or a table of fields that is empty, too long, or not storable."""
    whole = item.text + "".join(cell for field in item.fields for cell in field)
    if not {StimulusKind.TEXT: item.text, StimulusKind.FIELDS: item.fields}.get(StimulusKind(item.kind), True):
        raise InputError("gives nothing to show.")
    if len(whole) > MAX_TEXT or len(item.fields) > MAX_FIELDS:
        raise InputError(f"is past the limit of {MAX_TEXT:,} characters or {MAX_FIELDS} fields.")
    if "\x00" in whole or whole.encode(errors="ignore").decode() != whole:
        raise InputError("holds characters that are not text. Save it again as UTF-8.")


def encode_image(data: bytes, side: int = LONGEST_SIDE) -> bytes:
    """An upright sRGB JPEG that fits `side`. All stimuli share one format, so that it cannot hint at a label."""
    limit = MAX_PIXELS
    try:
        image = Image.open(io.BytesIO(data), formats=IMAGE_FORMATS)
        limit = MAX_PIXELS_BY_FORMAT.get(image.format or "", limit)
        if image.width * image.height > limit:
            raise Image.DecompressionBombError
        if image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False):
            raise InputError("is animated, and a stimulus must be a still image.")
        if max(image.size) <= side and _is_bare_jpeg(image, data):
            image.load()
            return data
        # A large JPEG decodes much faster at a fraction of its size.
        image.draft(None, (image.width * side // max(image.size) or 1, image.height * side // max(image.size) or 1))
        flat = _reduced(image, side)
        # Only the orientation is carried over, and only to be applied.
        flat.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
        ImageOps.exif_transpose(flat, in_place=True)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"has more than the limit of {limit // 10**6} million pixels.") from None
    except (OSError, ValueError, SyntaxError, ImageCms.PyCMSError):
        raise InputError("is not an image that can be read. Save it again as JPEG or PNG.") from None
    flat.thumbnail((side, side), Image.Resampling.LANCZOS)
    flat.info.clear()
    encoded = io.BytesIO()
    flat.save(encoded, "JPEG", quality=90, subsampling=0)
    return encoded.getvalue()


def _is_bare_jpeg(image: Image.Image, data: bytes) -> bool:
    """Whether it is a JPEG with no metadata. Those are not re-encoded, which would blur them at every import."""
    segments = [name for name, _ in getattr(image, "applist", [])]
    return image.format == "JPEG" and image.mode == "RGB" and segments == ["APP0"] and data.endswith(b"\xff\xd9")


def _reduced(image: Image.Image, side: int) -> Image.Image:
    """In sRGB, and still at least twice `side`. It goes strip by strip, so that a large image is never copied whole."""
    white, to_srgb = _white_level(image), _srgb_transform(image)
    # Loading turns a TIFF upright, which may change its size.
    image.load()
    factor = max(1, max(image.size) // (2 * side))
    rows = factor * max(1, STRIP_PIXELS // (image.width * factor))
    reduced = Image.new("RGB", (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    for top in range(0, image.height, rows):
        strip = _opaque(image.crop((0, top, image.width, min(top + rows, image.height))), white).reduce(factor)
        reduced.paste(to_srgb.apply(strip) if to_srgb else strip.convert("RGB"), (0, top // factor))
    return reduced


def _white_level(image: Image.Image) -> int:
    """Cameras and scanners often put 12 bits in a 16-bit file. At 16, none of it would pass a sixteenth of white."""
    if image.mode in ("I", "F"):
        raise InputError("has 32 bits a pixel, so its brightness is unclear. Save it with 8 or 16.")
    if image.mode.startswith("I;16"):
        return 2**12 - 1 if _brightest(image) < 2**12 else 2**16 - 1
    # Pillow keeps only the top 8 bits of 16-bit colour, so 12 bits have become 4.
    if any(";16" in str(tile.args) for tile in getattr(image, "tile", [])) and 0 < _brightest(image) < 2**4:
        raise InputError("has 16-bit colour but uses 12 bits at most, so it would be nearly black. Save it with 8.")
    return 255


def _brightest(image: Image.Image) -> int:
    colours = sum(band != "A" for band in image.getbands())
    rows = max(1, STRIP_PIXELS // image.width)
    strips = (image.crop((0, top, image.width, top + rows)) for top in range(0, image.height, rows))
    return max(int(np.atleast_3d(np.asarray(strip))[..., :colours].max()) for strip in strips)


def _srgb_transform(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    if not (profile := image.info.get("icc_profile")):
        return None
    source, mode = ImageCms.ImageCmsProfile(io.BytesIO(profile)), "CMYK" if image.mode == "CMYK" else "RGB"
    if source.profile.xcolor_space.strip() != mode:
        return None
    return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")


def _opaque(image: Image.Image, white: int) -> Image.Image:
    """In 8-bit RGB or CMYK, on a white ground."""
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level * (255 / white))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "CMYK" else image.convert("RGB")


def store_image(data: bytes) -> str:
    """Store an image under a random name, which cannot hint at its label."""
    return default_storage.save(f"{FOLDER}{secrets.token_hex(16)}.jpg", ContentFile(encode_image(data)))


def explanation_images(explanations: dict[str, Any]) -> dict[str, str]:
    """The names of an item's stored explanation images, by column."""
    return {column: name for column, name in explanations.items() if explanation_kind(column) == Explanation.IMAGE}


def images_of(items: QuerySet[Item]) -> set[str]:
    """The name of every stored image that these items show, as a stimulus or as an explanation."""
    explained = items.filter(explanations__icontains=FOLDER).values_list("explanations", flat=True)
    names = {name for explanations in explained.iterator() for name in explanation_images(explanations).values()}
    return names.union(items.exclude(image="").values_list("image", flat=True))


def delete_unused(names: Iterable[str]) -> None:
    """Delete the files that no item uses. Clones share their files."""
    if candidates := set(names):
        for name in candidates - images_of(Item.objects.all()):
            default_storage.delete(name)
