"""Stimulus files: images re-encoded without metadata, texts, and records of fields.

Each error message is the rest of a sentence, which the caller begins with the file's name.
"""

import io
import json
import secrets
from collections.abc import Iterable

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image, ImageCms, ImageOps

from analysis.errors import InputError
from studies.models import Item
from studies.models.design import StimulusKind

LONGEST_SIDE = 1400
THUMBNAIL_SIDE = 160
MAX_PIXELS = 80_000_000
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
    try:
        image = Image.open(io.BytesIO(data), formats=IMAGE_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False):
            raise InputError("is animated, and a stimulus must be a still image.")
        if max(image.size) <= side and _is_bare_jpeg(image, data):
            image.load()
            return data
        # A large JPEG decodes much faster at a fraction of its size.
        image.draft(None, (image.width * side // max(image.size) or 1, image.height * side // max(image.size) or 1))
        flat = _in_srgb(ImageOps.exif_transpose(image))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"has more than the limit of {MAX_PIXELS // 10**6} million pixels.") from None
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


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 257)
    elif image.mode in ("I", "F"):
        raise InputError("has 32 bits a pixel, so its brightness is unclear. Save it with 8 or 16.")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image if image.mode == "CMYK" else image.convert("RGB")
    if profile:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if source.profile.xcolor_space.strip() == image.mode:
            return ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    return image.convert("RGB")


def store_image(data: bytes) -> str:
    """Store an image under a random name, which cannot hint at its label."""
    return default_storage.save(f"stimuli/{secrets.token_hex(16)}.jpg", ContentFile(encode_image(data)))


def delete_unused(names: Iterable[str]) -> None:
    """Delete the files that no item uses. Clones share their files."""
    candidates = set(names) - {""}
    for name in candidates - set(Item.objects.filter(image__in=candidates).values_list("image", flat=True)):
        default_storage.delete(name)
