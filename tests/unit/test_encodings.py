import random

import outputs
import pytest

from shakedown import textfile
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.spec import yamlfile
from shakedown.transfer import importing, summary

PROMISED = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "cp1252"]
LOG = outputs.hpl() + outputs.stream()


def table(*sites):
    rows = (f"cg,time,{81.5 + number},s,{site}\n" for number, site in enumerate(sites))
    return "workload,metric,value,unit,site\n" + "".join(rows)


@pytest.fixture
def add(tmp_path):
    """Import these bytes, and return what the user is told."""

    def add(data, **options):
        (tmp_path / "results").write_bytes(data)
        (outcome,) = importing.import_files([tmp_path / "results"], tmp_path / "campaign", **options)
        return "\n".join(summary.describe(outcome))

    return add


def sites(tmp_path):
    return [run["factors"]["site"] for run in Campaign(tmp_path / "campaign").runs]


@pytest.mark.parametrize("encoding", PROMISED)
@pytest.mark.parametrize(
    "text",
    [
        "café\n" + LOG,
        LOG * 100 + "é\n",
        "# 5 €\nname: a\n",
        *map(table, ["Jülich", "µs", "São", "“new”", "à", "éèêàù ÅÄÖ çñß"]),
    ],
    ids=lambda text: f"{len(text)}-characters",
)
def test_the_promised_encodings_and_windows_line_ends_are_read(text, encoding):
    assert textfile.detect(text.replace("\n", "\r\n").encode(encoding), "file", "").text == text


@pytest.mark.parametrize(
    "text",
    ["".join(f"\x1b[32m{line}\x1b[0m\n" for line in LOG.splitlines()), LOG + "\0" * 4096, table("東京"), ""],
    ids=["coloured", "hole", "japanese", "empty"],
)
def test_unusual_utf8_is_read_as_utf8(text):
    decoded = textfile.detect(text.encode(), "file", "")
    assert (decoded.text, decoded.notice("")) == (text, "")


@pytest.mark.parametrize(
    ("encoding", "said"),
    [("utf-16", "read as utf-16"), ("cp1252", "read as windows-1252, which gives 'Jülich'")],
)
def test_import_names_any_encoding_but_utf8(add, tmp_path, encoding, said):
    assert "read as" not in add(table("Jülich").encode("utf-8-sig"))
    told = add(table("Jülich").encode(encoding))
    assert said in told
    assert "already in the campaign" in told
    assert sites(tmp_path) == ["Jülich"]


def test_a_windows_1251_table_is_never_garbled_in_silence_and_can_be_put_right(add, tmp_path):
    data = table("Москва").encode("cp1251")
    assert "'Ìîñêâà'; if that is garbled, import it again with --encoding" in add(data)
    with pytest.raises(InputError, match="--replace"):
        add(data, encoding="windows-1251")
    add(data, encoding="windows-1251", replace=True)
    assert sites(tmp_path) == ["Москва"]


def test_the_encoding_can_be_named_at_once(add, tmp_path):
    data = table("Москва", "Казань").encode("cp1251")
    assert "read as windows-1251, which gives 'Москва'" in add(data, encoding="windows-1251")
    assert sites(tmp_path) == ["Москва", "Казань"]


def test_a_log_read_in_another_encoding_is_not_counted_twice(add, tmp_path):
    data = (outputs.stream() + "готово\n").encode("cp1251")
    add(data)
    assert "already in the campaign" in add(data, encoding="cp1251")
    assert len(Campaign(tmp_path / "campaign").runs) == 1


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (table("a").encode(), "klingon", "--encoding klingon: is not a known text encoding"),
        (table("a").encode(), "hex", "--encoding hex: is not a known text encoding"),
        (table("a", "é").encode("cp1252"), "utf-8", "results:3: is not utf-8 text"),
    ],
)
def test_a_wrong_encoding_is_refused_and_nothing_is_written(add, tmp_path, data, encoding, message):
    with pytest.raises(InputError, match=message):
        add(data, encoding=encoding)
    assert not (tmp_path / "campaign").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_is_read_exactly_and_never_guessed_at(tmp_path, encoding):
    (tmp_path / "study.yml").write_text("name: Jü\u200blich\r\n", encoding=encoding)
    assert yamlfile.read(tmp_path / "study.yml").data == {"name": "Jü\u200blich"}


def test_yaml_in_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "study.yml").write_text("repeats: 3\nname: Jülich\n", encoding="cp1252")
    with pytest.raises(InputError, match=r"study.yml:2: is not UTF-8 text .* save it as"):
        yamlfile.read(tmp_path / "study.yml")


def test_a_log_with_binary_junk_between_its_results_is_read(add, tmp_path):
    add(outputs.hpl().encode() + random.Random(1).randbytes(2000) + b"\n" + outputs.stream().encode())
    assert {run["workload"] for run in Campaign(tmp_path / "campaign").runs} == {"hpl", "stream-reference"}
