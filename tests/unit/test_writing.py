"""The rules by which numbers, lists and tables are written, for terminals, Markdown and spreadsheets."""

import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from shakedown.core import formatting, spreadsheet, terminal
from shakedown.core.formatting import ABSENT, MINUS

WIDE = "\N{CJK UNIFIED IDEOGRAPH-6F22}"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (100, "100"),
        (1234567, "1,234,567"),
        (0.00123456, "0.001235"),
        (9.99996, "10"),
        (2.5e12, "2.5e12"),
        (-1.5, f"{MINUS}1.5"),
        (None, ABSENT),
        (math.nan, ABSENT),
    ],
)
def test_numbers_keep_four_digits_and_their_whole_part(value, text):
    assert formatting.number(value) == text


def test_ratios_are_finest_near_one():
    ratios = [formatting.ratio(value) for value in (0.01234, 0.9871, 1.0234, 2.789, 31.42)]
    assert ratios == ["0.0123", "0.987", "1.023", "2.79", "31.4"]
    assert formatting.interval(1.02, 1.314) == "1.020 to 1.31"
    assert formatting.interval(None, None) == ABSENT


def test_a_small_share_is_not_rounded_to_nothing():
    assert [formatting.share(part) for part in (0.374, 0.025, 0.004, 1.5)] == ["37%", "2.5%", "0.4%", "150%"]
    assert formatting.share(0.125, 6) == "12.5%"
    assert [formatting.percent(37.44), formatting.percent(1.234, signed=True)] == ["37.4%", "+1.23%"]


def test_words_agree_with_their_count():
    assert [formatting.count(n, "rank") for n in (0, 1, 1024)] == ["0 ranks", "1 rank", "1,024 ranks"]
    assert formatting.count(2, "switch", "switches") == "2 switches"
    assert [formatting.plural(n, "is", "are") for n in (1, 2)] == ["is", "are"]
    assert formatting.tally([("ok", 1200), ("invalid", 0), ("failed", 1)]) == "1,200 ok, 1 failed"


def test_a_list_names_a_few_and_counts_the_rest():
    lists = [formatting.series("abcdefg"[:n]) for n in (0, 1, 2, 4, 7)]
    assert lists == ["", "a", "a and b", "a, b, c and d", "a, b, c, d and 3 more"]
    assert formatting.series("abc", last=" or ") == "a, b or c"


def test_levels_keep_their_order():
    assert formatting.labelled("cg", {"nodes": 2, "mpi": "mpich"}) == "cg (nodes=2, mpi=mpich)"
    assert formatting.labelled("cg", {}) == "cg"


def test_natural_order_goes_by_the_numbers_in_a_name():
    names = ["0.25", "0.5", "2", "16", "n01", "n1", "n9", "n10", "tcp"]
    assert sorted([*names[5:], *names[:5]], key=formatting.natural) == names


def test_a_name_stays_in_its_cell_of_a_markdown_table():
    assert formatting.markdown_head(["a", "b"], right=[1]) == "| a | b |\n|---|--:|"
    assert formatting.markdown_row([formatting.markdown_text("*x*|<b>"), "1"]) == r"| \*x\*\|\<b\> | 1 |"


@given(st.text())
def test_any_text_becomes_one_printable_line(text):
    assert terminal.page([text]).isprintable()


def test_printing_keeps_lines_and_escapes_control_characters(capsys):
    terminal.say(f"a\x1b[2J\r\x9b\nb {MINUS}1 é")
    terminal.warn("c\x07")
    assert capsys.readouterr() == ("a\\x1b[2J\\r\\x9b\nb -1 é\n", "shakedown: c\\x07\n")


def test_data_go_into_a_pipe_unchanged(capsys):
    terminal.write_data(f"a\x1b{MINUS}\n")
    assert capsys.readouterr().out == f"a\x1b{MINUS}\n"


def test_columns_line_up_whatever_the_names_hold():
    rows = [["name", "time"], [WIDE, "1"], ["a\x1b", ABSENT], ["e\N{COMBINING ACUTE ACCENT}", "22"]]
    assert terminal.columns(rows, right=[1]) == [
        "name   time",
        f"{WIDE}        1",
        "a\\x1b     -",
        "e\N{COMBINING ACUTE ACCENT}        22",
    ]


def test_a_table_that_is_too_wide_wraps_and_loses_nothing():
    lines = terminal.columns([[WIDE * 70, "x" * 30, "1"]], widest={1: 12}, shrink=0)
    assert max(map(cell_len, lines)) == terminal.WIDTH
    assert ("".join(lines).count(WIDE), "".join(lines).count("x")) == (70, 30)


def test_text_that_a_spreadsheet_would_run_is_defused_and_numbers_are_not():
    text = spreadsheet.as_csv(["=head", "b"], [["=1+1", " @SUM(A1)"], ["-2+3", -2.5], ["a=b", None]])
    assert text == "'=head,b\n'=1+1,' @SUM(A1)\n'-2+3,-2.5\na=b,\n"


@given(st.text("'= \t\r\n\",a-", max_size=6))
def test_any_text_comes_back_from_its_own_cell(text):
    _, (cell, _) = csv.reader(io.StringIO(spreadsheet.as_csv(["a", "b"], [[text, 1]]), newline=""))
    assert not cell.lstrip().startswith(("=", "-"))
    assert spreadsheet.restore(cell) == text
