import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import outputs
import pytest

from shakedown.core import units
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.transfer import exporting, importing, sources, tables

HEADER = "workload,metric,value,unit"


class Desk:
    """Files to import, and the campaign that they go into."""

    def __init__(self, directory):
        self.directory, self.into = directory, directory / "campaign"

    def write(self, name, content):
        path = self.directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def add(self, content, name="results", decimal=None, replace=False, **labels):
        return importing.import_files([self.write(name, content)], self.into, labels, decimal, replace)[0]

    @property
    def runs(self):
        return Campaign(self.into).runs

    @property
    def values(self):
        return [row["value"] for run in self.runs for row in run["measurements"]]

    @property
    def files(self):
        return {path: path.read_bytes() for path in self.into.rglob("*") if path.is_file()}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER},os\ncg,time,1234.5,s,a\n",
        f'{HEADER},os\r\n"cg","time","1,234.5","s","a"',
        "Timings, by OS\n\nWorkload;Metric;Value;Unit;OS\n;;;;\ncg;time;1.234,5;s;a\n",
        "sep=;\nWORKLOAD;METRIC;VALUE;UNIT;OS;;\ncg;time;1\xa0234,5;s;a;;\n",
        "\tos\tunit\tvalue\tmetric\tworkload\n\ta\ts\t1'234.5\ttime\tcg\n".encode("utf-16"),
        "\ufeffworkload, metric, value, unit, os\n# checked\ncg, time\0, 1.2345E+03, s, a\n",
        gzip.compress(f"{HEADER},os\ncg,time,1234.5,s,a\n".encode(), mtime=0),
    ],
)
def test_a_table_reads_the_same_however_a_spreadsheet_saved_it(desk, text):
    desk.add(text)
    (run,) = desk.runs
    assert (run["workload"], run["factors"], run["status"]) == ("cg", {"os": "a"}, "ok")
    assert run["measurements"] == [{"metric": "time", "value": 1234.5, "unit": "s", "better": "lower"}]


@pytest.mark.parametrize(
    ("other", "decimal", "value"),
    [("2,5", None, 1234), ("2.5", None, 1.234), ("7", "comma", 1234), ("7", "point", 1.234)],
)
def test_a_doubtful_number_is_settled_by_the_other_values_or_by_the_user(desk, other, decimal, value):
    desk.add(f"workload;metric;value;unit\ncg;time;1.234;s\nft;time;{other};s\n", decimal=decimal)
    assert desk.values[0] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workload;metric;value;unit\ncg;time;1.234;s\n", r":2: '1.234' may be 1.234 or 1234.*--decimal"),
        (f'{HEADER}\ncg,time,"1,234",s\n', r":2: '1,234' may be .*--decimal"),
        (f'{HEADER}\ncg,time,1.5,s\ncg,time,"2,5",s\n', r":3: '2,5' needs a decimal comma.*:2"),
        (f"{HEADER}\ncg,time,1,5,s\n", ":2: has 5 fields"),
        (f"{HEADER}\ncg,time,1.5,s\ncg,time,1", ":3: has 3 fields"),
        (f"{HEADER}\n\ncg,time,nan,s\n", ":3: the value 'nan'"),
        (f"{HEADER}\ncg,time,1e999,s\n", ":2: the value '1e999'"),
        (f"{HEADER}\ncg,time,,s\n", ":2: has no value"),
        (f'{HEADER}\ncg,"time,1,s\n', ":2: is not valid CSV"),
        (f"{HEADER}\ncg,score,3,points\n", ":2: the unit 'points'.*column `better`"),
        (f"{HEADER},better\ncg,score,3,points,hihger\n", ":2: .*did you mean 'higher'"),
        (f"{HEADER},better\ncg,x,3,s,higher\ncg,x,4,s,lower\n", "other rows say higher"),
        (f"{HEADER},status\ncg,time,3,s,fine\n", ":2: the status 'fine'"),
        (f"{HEADER},os,os\ncg,time,3,s,a,b\n", ":1: has two columns named 'os'"),
        (f"{HEADER},\ncg,time,3,s,a\n", ":2: 'a' is in a column with no name"),
        (f"{HEADER},run.format\ncg,time,3,s,9\n", ":2: has format 9"),
        ("workload,metric,value\ncg,time,3\n", ":1: has no column named unit"),
        (f"{HEADER}\n", "has no rows"),
        ("", "is empty"),
        (bytes(range(256)), "holds no results"),
        ("Nothing of note.\n", "holds no results"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        (b"PAR1 and no more", "not a valid Parquet file"),
        (b"\x1f\x8b\x08", "damaged gzip"),
        ('[{"workload": "cg"', "not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_leaves_nothing_behind(desk, text, message):
    with pytest.raises(InputError, match=f"results.*{message}"):
        desk.add(text)
    assert not desk.into.exists()


def test_a_file_is_too_large_by_what_it_unpacks_to(desk, monkeypatch):
    monkeypatch.setattr(sources, "LARGEST_BYTES", 2**20)
    with pytest.raises(InputError, match="larger than 1 MiB"):
        desk.add(gzip.compress(b" " * 2**21))


@pytest.mark.parametrize(
    ("better", "names"),
    [
        ("lower", ["s", "\xb5s", "usec", "Seconds", "ms/step", "hours/ns", "J", "node-hours"]),
        ("higher", ["GB/s", "GFLOP/s", "GFLOPS", "GUP/s", "Gbps", "ns/day", "steps per second", "Gflops/W"]),
        (None, ["", "%", "W", "GB", "Ry", "bytes/flop", "errors/s", "s/s"]),
    ],
)
def test_a_unit_gives_a_direction_only_if_it_leaves_no_doubt(better, names):
    assert {name: units.better_for(name) for name in names} == dict.fromkeys(names, better)


@pytest.mark.parametrize(
    ("better", "metrics"),
    [
        ("lower", "time s, wait us, cost J/step, pace hours/ns, usage node-hours, latency cycles"),
        (
            "higher",
            "triad GB/s, rate Mbytes/sec, rate GFLOPS, rate Gflops/W, rate ns/day, rate Mcell-steps/s, rate GUP/s, "
            "rate Messages/s, rate Munknowns/s, rate timesteps/s, rate years/day, lossless_rate MiB/s, rate tau/day",
        ),
        (
            None,
            "rate faults/s, rate page-faults/s, rate retransmits/s, rate stalls/min, rate interrupts/s, rate 1/s, "
            "rate $/h, rate K/s, rate cycles/s, rate misses/W, rate lost-messages/s, swap_out MB/s, "
            "memoryLeak MB/h, dropped pps, uptime h, MTBF days, energy_saved J",
        ),
    ],
)
def test_a_direction_is_guessed_only_if_the_unit_and_the_name_leave_no_doubt(desk, better, metrics):
    for metric, unit in map(str.split, metrics.split(", ")):
        table = f"{HEADER}\n{metric},{metric},3,{unit}\n"
        if better:
            assert desk.add(table, unit.replace("/", "")).added[0]["measurements"][0]["better"] == better
        else:
            with pytest.raises(InputError, match="add a column `better`"):
                desk.add(table)


@pytest.mark.parametrize("kind", exporting.WRITERS)
def test_too_many_rows_are_refused_before_any_is_read(desk, monkeypatch, kind):
    rows = [{"workload": "cg", "metric": "time", "value": number, "unit": "s"} for number in range(4)]
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    assert len(desk.add(exporting.WRITERS[kind](rows[:3])).added) == 3
    monkeypatch.setattr(tables, "_tidied", lambda cell: pytest.fail(f"{cell} was read"))
    with pytest.raises(InputError, match="more than 3 rows; split it"):
        desk.add(exporting.WRITERS[kind](rows))


def test_lines_that_are_no_rows_do_not_count_against_the_limit(desk, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 2)
    assert len(desk.add(f'{HEADER}\n\n,,,\n# note\n{HEADER}\ncg,time,1,s\n"c\ng",time,2,s\n').added) == 2


def test_a_parquet_file_is_too_large_by_its_cells(desk, monkeypatch):
    monkeypatch.setattr(tables, "MOST_CELLS", 5)
    with pytest.raises(InputError, match="more than 5 cells"):
        desk.add(exporting.to_parquet([{"workload": "cg"}]))


def test_rows_are_one_run_until_a_metric_repeats_and_a_failed_run_needs_no_value(desk):
    desk.add(f"{HEADER},status\ncg,time,3,s,\ncg,rate,5,GB/s,\ncg,time,3,s,OK\ncg,time,,s,timeout\n")
    assert [(run["status"], len(run["measurements"])) for run in desk.runs] == [
        ("ok", 2),
        ("ok", 1),
        ("timeout", 0),
    ]


def test_counts_have_one_spelling_and_other_near_spellings_are_pointed_out(desk):
    outcome = desk.add(f'{HEADER},ranks,mpi\ncg,time,3.5,s,"1,024",4.0\nCG,time,4,s,1024.0,4.0\n')
    assert [run["factors"] for run in desk.runs] == [{"ranks": "1024", "mpi": "4.0"}] * 2
    assert "'cg' and 'CG'" in outcome.warnings[0]


def test_one_bad_file_keeps_all_of_them_out(desk, cli):
    desk.add(outputs.osu())
    before = desk.files
    files = desk.write("good", outputs.hpl()), desk.write("bad", "hello\n")
    assert "bad: holds no results" in cli("import", *files, "--into", desk.into, expect=2).stderr
    assert desk.files == before


def test_a_directory_of_other_things_is_not_made_a_campaign(desk):
    with pytest.raises(InputError, match="is not a campaign"):
        importing.import_files([desk.write("log", outputs.osu())], desk.directory)


def test_damaged_records_are_not_written_over(desk):
    desk.add(outputs.osu())
    path = desk.into / importing.RUNS
    path.write_bytes(path.read_bytes().replace(b"1.75", b"1.76"))
    with pytest.raises(InputError, match=r"jsonl:1: is damaged"):
        desk.add(outputs.hpl(), "other")


@pytest.mark.parametrize("text", [outputs.osu(), outputs.hpl(), f"{HEADER}\ncg,time,3,s\ncg,time,3,s\n"])
def test_a_file_or_its_copy_counts_once(desk, text):
    count = len(desk.add(text, os="a").added)
    before = desk.files
    assert desk.add(text, os="a").known == count
    assert desk.add(text.replace("\n", "\r\n"), "copy", os="a").known == count
    assert desk.files == before


def test_the_same_results_take_another_label_only_on_request(desk):
    desk.add(outputs.osu(), network="ib")
    with pytest.raises(InputError, match=r"with network=ib.*network=tcp.*--replace"):
        desk.add(outputs.osu(), "copy", network="tcp")
    desk.add(outputs.osu(), replace=True, network="tcp")
    assert [run["factors"] for run in desk.runs] == [{"network": "tcp"}]


def test_a_log_that_has_grown_takes_the_place_of_its_beginning(desk):
    log = outputs.osu() + outputs.hpl() + outputs.stream()
    beginning = log[: log.index("PASSED")]
    desk.add(beginning)
    assert [run["status"] for run in desk.runs] == ["ok", "truncated"]
    assert desk.add(log).replaced == 2
    assert not desk.add(beginning, "old-copy").added
    assert [run["status"] for run in desk.runs] == ["ok"] * 3


def test_a_run_is_known_again_inside_another_log(desk):
    desk.add(outputs.stream())
    assert desk.add(outputs.osu() + outputs.stream(), "joined").known == 1
    assert len(desk.runs) == 2


def test_a_new_run_written_over_the_same_file_is_another_run(desk):
    desk.add(outputs.stream(triad=100.5))
    desk.add(outputs.stream(triad=101.5))
    assert [run["measurements"][0]["value"] for run in desk.runs] == [100.5, 101.5]


def test_a_table_may_grow_or_be_sorted_but_an_edited_one_needs_consent(desk):
    def table(*values):
        return HEADER + "\n" + "".join(f"cg,time,{value},s\n" for value in values)

    desk.add(table(1, 2, 3))
    desk.add(table(4, 3, 2, 1))
    with pytest.raises(InputError, match=r"have changed since.*--replace"):
        desk.add(table(1, 2, 3, 5))
    assert sorted(desk.values) == [1, 2, 3, 4]
    desk.add(table(1, 2, 3, 5), replace=True)
    assert desk.values == [1, 2, 3, 5]


def timings(values=(102.48, 91.74, 99.78, 96.5), levels=("old", "new"), workload="cg", unit="s"):
    rows = (f"{workload},time,{value},{unit},{levels[at % 2]}\n" for at, value in enumerate(values))
    return f"{HEADER},os\n{''.join(rows)}"


@pytest.mark.parametrize("name", ["results", "corrected"])
@pytest.mark.parametrize("mistake", [{"levels": ("new", "old")}, {"workload": "gc"}, {"unit": "ms"}])
def test_a_table_whose_every_row_is_corrected_replaces_the_wrong_one(desk, mistake, name):
    desk.add(timings(**mistake))
    if name == "results":
        with pytest.raises(InputError, match="--replace"):
            desk.add(timings())
    else:
        assert "import it again with --replace" in desk.add(timings(), name).warnings[0]
    desk.add(timings(), name, replace=True)
    assert [(run["workload"], run["factors"]["os"], run["measurements"][0]["unit"]) for run in desk.runs] == [
        ("cg", level, "s") for level in ("old", "new") * 2
    ]


def test_the_swapped_sample_is_replaced_by_its_correction(desk, samples):
    desk.add((samples / "cases/replace-swapped.csv").read_bytes())
    assert desk.add((samples / "cases/replace-corrected.csv").read_bytes(), replace=True).replaced == 10
    assert len(desk.runs) == 10


@pytest.mark.parametrize("write", [lambda value: timings([value]), lambda value: outputs.stream(triad=value)])
def test_replacing_with_new_values_takes_only_the_last_file_of_that_path_and_labels(desk, write):
    for value, site in ((1.5, "a"), (2.5, "a"), (3.5, "b")):
        desk.add(write(value), site=site)
    for _ in range(2):
        assert "also counts 1 run" in desk.add(write(4.5), replace=True, site="a").warnings[-1]
        assert [run["measurements"][0]["value"] for run in desk.runs] == [1.5, 3.5, 4.5]


def test_replacing_leaves_a_table_that_only_shares_a_baseline(desk):
    desk.add(timings([1, 11, 2, 12, 3, 13, 4, 14]), "first")
    assert not desk.add(timings([1, 21, 2, 22, 3, 23, 4, 24], ("old", "newer")), replace=True).replaced


def test_blocks_of_separate_imports_do_not_pair(desk):
    desk.add(f"{HEADER},block\ncg,time,3,s,1\n", "a", os="a")
    desk.add(f"{HEADER},block\ncg,time,4,s,1\n", "b", os="b")
    assert len({(run["block"], run["attempt"]) for run in desk.runs}) == 2


def test_imports_at_the_same_time_lose_nothing(desk):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: desk.add(outputs.stream(triad=number + 0.5), str(number)), range(6)))
    assert len(desk.runs) == 6


def test_each_run_keeps_its_own_raw_text(desk):
    desk.add(outputs.osu())
    desk.add("d\xe9but\n" + outputs.hpl() + outputs.stream(), "second")
    campaign = Campaign(desk.into)
    assert [campaign.output(run) for run in campaign.runs] == [outputs.osu(), outputs.hpl(), outputs.stream()]


def test_labelled_files_compare_whatever_their_problems_and_unlike_runs_are_never_repeats(desk, cli):
    def comparisons():
        done = cli("compare", desk.into, "--by", "system", "--baseline", "a", "--format", "json", expect=None)
        return [
            (row["ratio"], row["factors"])
            for row in json.loads(done.stdout)
            if row["metric"] == "performance"
        ]

    desk.add(outputs.hpl(n=9000, rate="100.0"), "a", system="a")
    desk.add(outputs.hpl(n=8000, rate="150.0"), "b", system="b")
    assert comparisons() == [(pytest.approx(1.5), {})]
    desk.add(outputs.hpl(n=8000, rate="50.0"), "a2", system="a")
    assert [run["factors"]["param.n"] for run in desk.runs] == ["9000", "8000", "8000"]
    assert (pytest.approx(3), {"param.n": "8000"}) in comparisons()


def test_a_label_does_not_pool_the_rank_counts_that_the_output_tells_apart(desk):
    desk.add(outputs.stream(threads=1) + outputs.stream(threads=2), threads="2")
    assert [run["factors"] for run in desk.runs] == [
        {"threads": "2", "reported.threads": "1"},
        {"threads": "2"},
    ]


@pytest.mark.parametrize("labels", [["os"], ["=a"], ["os="], ["unit=s"], ["os=a", "os=b"]])
def test_a_malformed_label_is_refused(labels):
    with pytest.raises(InputError, match="--label"):
        importing.parse_labels(labels)


def test_a_label_may_not_contradict_a_column(desk):
    with pytest.raises(InputError, match="column os says 'a'"):
        desk.add(f"{HEADER},os\ncg,time,3,s,a\n", os="b")


def test_the_command_says_what_each_file_gave(desk, cli):
    path = desk.write("job.out", outputs.osu() + outputs.hpl(verdict="FAILED"))
    said = cli("import", path, "--into", desk.into, "--label", "os=a").stdout
    assert "2 runs of osu-latency, hpl (1 ok, 1 failed); factors: os" in said
    assert "hpl failed: wrong answer" in said
