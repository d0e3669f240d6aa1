"""Files of checksummed lines."""

import zlib

import pytest

from shakedown.core import records

UNCLOSED = b'"kind":"run","format":1,"hosts":['


@pytest.mark.parametrize("brief", [False, True])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda line: line[:-9] + b"\n",
        lambda line: line.replace(b"run", b"ran"),
        lambda line: b'{"crc":"%08x",%s\n' % (zlib.crc32(UNCLOSED), UNCLOSED),
    ],
    ids=["cut short", "changed", "checksummed but not JSON"],
)
def test_a_damaged_line_anywhere_in_a_long_file_costs_that_line_alone(tmp_path, spoil, brief):
    damaged = [1, 256, 257, 1000]
    lines = {number: records.encode("run", {"run": number}) for number in range(1, 1001)}
    path = tmp_path / "block.jsonl"
    path.write_bytes(b"".join(spoil(line) if number in damaged else line for number, line in lines.items()))
    sound = [{"kind": "run", "format": 1, "run": number} for number in lines if number not in damaged]
    assert records.read(path, brief) == (sound, damaged)
