"""Marks land where their axes say, and text stays text."""

import base64
import re
import struct
import zlib
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shakedown.charts import bars, forest, lines, mosaic
from shakedown.charts.colours import Palette, Style
from shakedown.core import formatting
from shakedown.report.packing import as_csv

RED = Style("#ff0000")


def elements(chart, tag):
    return list(ElementTree.fromstring(chart.svg).iterfind(f".//{{*}}{tag}"))


def label(chart, text):
    found = next(each for each in elements(chart, "text") if each.text == text)
    return float(found.get("x")), float(found.get("y")) - 4


def markers(chart):
    paths = [each.get("d") for each in elements(chart, "path") if each.get("fill") == RED.colour]
    return [tuple(map(float, re.match(r"M(\S+) ([\d.]+)", path).groups())) for path in paths]


def test_a_curves_points_line_up_with_both_axes_and_zero_bytes_has_a_place():
    points = [lines.Point(0, 1), lines.Point(1, 10), lines.Point(1024, 100), lines.Point(2**20, 1000)]
    chart = lines.draw("t", "", [lines.Line("", RED, points)], "x", "y", "bytes")
    ticks = [("0 B", "1"), ("1 B", "10"), ("1 KiB", "100"), ("1 MiB", "1,000")]
    assert markers(chart) == [
        pytest.approx((label(chart, x)[0], label(chart, y)[1]), abs=0.2) for x, y in ticks
    ]


def test_half_and_double_lie_equally_far_from_one():
    rows = [forest.RatioRow("w", "l", RED, ratio, None, None, "better") for ratio in (0.5, 2)]
    chart = forest.draw("t", "", rows, "b", 0.02)
    (half, _), (double, _) = markers(chart)
    assert (half + double) / 2 == pytest.approx(label(chart, f"1{formatting.TIMES}")[0], abs=0.2)
    assert double == pytest.approx(label(chart, f"2{formatting.TIMES}")[0], abs=0.2)


def test_bars_run_from_zero_either_way():
    chart = bars.horizontal("t", "", [bars.Bar(f"v{v}", [bars.Part("", v, RED)], "") for v in (30, -10)], "x")
    boxes = [each for each in elements(chart, "rect") if each.get("fill") == RED.colour]
    ends = [(float(box.get("x")), float(box.get("x")) + float(box.get("width"))) for box in boxes]
    zero, thirty, below = (label(chart, text)[0] for text in ("0", "30", f"{formatting.MINUS}10"))
    assert ends == [pytest.approx((zero, thirty), abs=0.2), pytest.approx((below, zero), abs=0.2)]


def test_a_mosaics_rows_are_senders_and_more_is_darker():
    chart = mosaic.draw("t", "", [[0, 1000], [1, 0]], 2, 1, "bytes", formatting.size)
    png = base64.b64decode(elements(chart, "image")[0].get("href").partition(",")[2])
    side = struct.unpack(">I", png[16:20])[0]
    pixels, palette = zlib.decompress(png.partition(b"IDAT")[2]), png.partition(b"PLTE")[2]
    corners = [pixels[row * (side + 1) + 1 + column] for row in (0, side - 1) for column in (0, side - 1)]
    own, sent, answered, _ = (sum(palette[3 * index : 3 * index + 3]) for index in corners)
    assert sent < answered < own == 3 * 255


@given(st.text(min_size=1), st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=4))
def test_any_text_and_any_values_make_well_formed_svg(text, values):
    points = [lines.Point(abs(value), value) for value in values]
    rows = [forest.RatioRow(text, text, RED, abs(value) or 1, None, None, text) for value in values]
    drawn = [bars.Bar(text, [bars.Part(text, value, RED, text)], text) for value in values]
    for chart in (
        lines.draw(text, text, [lines.Line(text, RED, points)], text, text, "bytes"),
        forest.draw(text, text, rows, text, 0.02),
        bars.horizontal(text, text, drawn, text),
        bars.vertical(text, text, drawn, text, text),
    ):
        tags = {each.tag.partition("}")[2] for each in elements(chart, "*")}
        assert tags <= {"rect", "path", "text", "title"}


def test_levels_in_one_chart_never_share_a_colour_while_one_is_free():
    palette = Palette()
    palette.reserve("ranks", map(str, range(20)))
    styles = palette.together("ranks", ["0", "9", "18"])
    assert len({style.colour for style in styles.values()}) == 3
    assert styles["0"] == palette.style("ranks", "0")


def test_a_csv_has_every_rows_columns_and_no_text_that_a_spreadsheet_would_run():
    rows = [{"=head": "=1+1", "b": " @SUM(A1)", "c": "-2+3", "d": -2.5, "e": "a=b", "f": None}, {"g": 1}]
    assert as_csv(rows).splitlines() == ["'=head,b,c,d,e,f,g", "'=1+1,' @SUM(A1),'-2+3,-2.5,a=b,,", ",,,,,,1"]
