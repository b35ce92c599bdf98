"""How many tokens an image or a text takes, without asking the server."""

import math

Size = tuple[int, int]

_CHARACTERS_PER_TOKEN = 4
_PIXELS_PER_TOKEN = 750
_GEMINI_IMAGE_TOKENS = 1120
# OpenAI's models that charge for an image, and again for each tile of 512 px.
_TILE_TOKENS = {"gpt-4o-mini": (2833, 5667), "gpt-4o": (85, 170)}
# Those that charge more than one token for each patch of 32 px.
_PATCH_TOKENS = {"gpt-4.1-mini": 1.62, "gpt-4.1-nano": 2.46}


def text_tokens(text: str) -> int:
    return len(text) // _CHARACTERS_PER_TOKEN


def image_tokens(model_id: str, size: Size | None) -> int:
    """The model's name decides, and not its provider, since gateways serve vendors' models too."""
    if size is None:
        return 0
    name = model_id.lower()
    for family, (base, per_tile) in _TILE_TOKENS.items():
        if family in name:
            return base + per_tile * _tiles(size)
    for family, per_patch in _PATCH_TOKENS.items():
        if family in name:
            return round(per_patch * _squares(size, 32))
    if "gemini" in name and "gemini-2" not in name:
        return _GEMINI_IMAGE_TOKENS
    return math.prod(size) // _PIXELS_PER_TOKEN


def most_image_tokens(model_id: str, size: Size | None) -> int:
    """Generous, and with room for the tokens that a server puts around the messages."""
    return max(2500, 2 * image_tokens(model_id, size))


def most_text_tokens(text: str) -> int:
    """No token is shorter than a byte."""
    return len(text.encode())


def fewest_image_tokens(size: Size | None) -> int:
    """Below what the vendors charge: some by area, and some about 256 for any image."""
    return min(200, math.prod(size) // 1200) if size else 0


def fewest_text_tokens(text: str) -> int:
    """A word takes a token at least. The second term is for scripts that have no spaces."""
    return max(len(text.split()), sum(map(str.isalpha, text)) // 12)


def _tiles(size: Size) -> int:
    """OpenAI first shrinks the long side to 2,048 px and the short one to 768."""
    scale = min(1, 2048 / max(size), 768 / min(size))
    return _squares((round(size[0] * scale), round(size[1] * scale)), 512)


def _squares(size: Size, side: int) -> int:
    return math.ceil(size[0] / side) * math.ceil(size[1] / side)
