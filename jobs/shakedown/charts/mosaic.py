"""The rank-by-rank matrix. Its cells are one small picture, since thousands of rectangles would be slow."""

import base64
import math
import struct
import zlib
from collections.abc import Callable, Sequence

from shakedown.charts import scales
from shakedown.charts.canvas import HALF, Canvas, Chart
from shakedown.charts.colours import MUTED

_SIDE = 330
_STEPS = 32
# Lightness falls all the way along, so the order survives colour blindness and a grey printer.
_RAMP = ((240, 205, 95), (110, 190, 160), (30, 130, 185), (20, 30, 100))


def _colour(step: int) -> bytes:
    position = step / (_STEPS - 1) * (len(_RAMP) - 1)
    index = min(int(position), len(_RAMP) - 2)
    pairs = zip(_RAMP[index], _RAMP[index + 1], strict=True)
    return bytes(round(a + (b - a) * (position - index)) for a, b in pairs)


def _png(rows: Sequence[bytes]) -> str:
    """Pixel 0 is white, and the rest are the ramp's steps."""
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 3, 0, 0, 0),
        b"PLTE": b"\xff\xff\xff" + b"".join(map(_colour, range(_STEPS))),
        b"IDAT": zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND": b"",
    }
    body = b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks.items()
    )
    return "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n" + body).decode()


def draw(
    title: str,
    subtitle: str,
    cells: Sequence[Sequence[int]],
    ranks: int,
    ranks_per_bin: int,
    quantity: str,
    as_text: Callable[[float], str],
) -> Chart:
    """cells[i][j] goes from bin i to bin j. At least one must be above zero."""
    canvas = Canvas(HALF, title, subtitle)
    left, top = 76, canvas.top + 6
    known = [value for row in cells for value in row if value > 0]
    least, most = min(known), max(known)
    span = math.log(most / least)

    def shade(value: int) -> int:
        if value <= 0:
            return 0
        return 1 + round(math.log(value / least) / span * (_STEPS - 1)) if span else _STEPS

    # Enlarged here, since not every program that opens an SVG honours `pixelated`.
    zoom = math.ceil(2 * _SIDE / len(cells))
    rows = [b"".join(bytes([shade(value)]) * zoom for value in row) for row in cells]
    frame = f'x="{left}" y="{top}" width="{_SIDE}" height="{_SIDE}"'
    picture = _png([row for row in rows for _ in range(zoom)])
    canvas.add("image", f'{frame} style="image-rendering:pixelated" href="{picture}"')
    canvas.add("rect", f'{frame} fill="none" stroke="{MUTED}"')
    for rank, text in scales.linear([ranks - 1], whole=True).ticks:
        if rank < ranks:
            offset = (rank + 0.5) / (len(cells) * ranks_per_bin) * _SIDE
            canvas.text(left + offset, top + _SIDE + 16, text, "middle", MUTED)
            canvas.text(left - 6, top + offset + 4, text, "end", MUTED)
    canvas.text(left + _SIDE / 2, top + _SIDE + 35, "to rank", "middle")
    canvas.text(-top - _SIDE / 2, 24, "from rank", "middle", extra='transform="rotate(-90)"')

    x = left + _SIDE + 20
    canvas.text(x, top + 10, quantity)
    steps = range(_STEPS) if span else [_STEPS - 1]
    for step in steps:
        canvas.box(x, top + 22 + (_STEPS - 1 - step) * 6, 14, 6.5 if span else 14, "#" + _colour(step).hex())
    for share in (1, 0.5, 0) if span else (1,):
        canvas.text(
            x + 20, top + 32 + (1 - share) * 182, as_text(round(least * math.exp(span * share))), colour=MUTED
        )
    canvas.add("rect", f'x="{x}" y="{top + 228}" width="14" height="14" fill="#fff" stroke="{MUTED}"')
    canvas.text(x + 20, top + 239, "none", colour=MUTED)
    return canvas.finish(top + _SIDE + 48)
