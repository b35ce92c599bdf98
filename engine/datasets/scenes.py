"""Draws counting scenes whose truth is exact."""

import io

import numpy as np
from PIL import Image

_SIDE = 512
_BACKGROUND = (245, 243, 236)
_COLOURS = {"red": (214, 40, 40), "blue": (36, 92, 204), "green": (34, 150, 72)}


def draw_scene(shapes: list[tuple[int, str, str]], seed: int) -> bytes:
    """Each entry is a count, a colour and "circle" or "square". Shapes never touch."""
    drawn = [(colour, shape) for count, colour, shape in shapes for _ in range(count)]
    per_side = int(np.ceil(np.sqrt(len(drawn) * 1.6))) + 1
    cell = _SIDE // per_side
    radius = cell * 3 // 10
    # Whole numbers, a frozen random stream and a raw format give the same bytes everywhere.
    random = np.random.RandomState(seed)
    rows, columns = np.ogrid[:_SIDE, :_SIDE]
    pixels = np.full((_SIDE, _SIDE, 3), _BACKGROUND, dtype=np.uint8)
    for (colour, shape), place in zip(drawn, random.permutation(per_side**2), strict=False):
        inside_cell = random.randint(radius + 3, cell - radius - 3, size=2)
        y, x = np.array(divmod(place, per_side)) * cell + inside_cell
        down, across = abs(rows - y), abs(columns - x)
        reach = down**2 + across**2 if shape == "circle" else np.maximum(down, across) ** 2
        pixels[reach <= radius**2] = _COLOURS[colour]
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PPM")
    return file.getvalue()
