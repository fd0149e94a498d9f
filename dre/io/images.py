"""Check an image, and make the PNG of it that a model is shown."""

import io

from PIL import Image, ImageOps

from dre.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MAX_SIDE = 1568  # pixels; hosted APIs shrink or refuse what is larger


def as_png(data: bytes, source: object) -> bytes:
    """Upright, on white, no larger than a model takes, and without the camera's metadata."""
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            opened.thumbnail((_MAX_SIDE, _MAX_SIDE))
            image = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{source}: not a readable PNG, JPEG, GIF or WebP image") from None
    page, out = Image.new("RGB", image.size, "white"), io.BytesIO()
    page.paste(image, mask=image)
    page.save(out, "PNG")
    return out.getvalue()
