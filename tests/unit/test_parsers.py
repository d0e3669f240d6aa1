import json

import outputs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from outputs import CASES

from shakedown.core.parsers import MODULES, parse, recognise

each_program = pytest.mark.parametrize("name", CASES)
WHOLE_LOG = "".join(case.text for case in CASES.values())
WARNINGS = [
    "[n3:1717] 7 more processes have sent help message help-mpi-btl-base.txt",
    "[1700000000.5] [n3:1717:0] ib_md.c:12 UCX  WARN  no such device",
    "WARNING: 16 ranks share 8 cores",
    "  Local host: n3",
    "-" * 74,
    "",
]


def results_of(text):
    return [result for _, results in recognise(text) for result in results]


def figures(*results):
    return [(row["metric"], row["value"], row["unit"]) for result in results for row in result.measurements]


def essence(text):
    return [
        (result.workload, result.status, result.measurements, result.phases) for result in results_of(text)
    ]


@each_program
def test_a_whole_output_gives_its_figure_to_its_own_parser_and_to_no_other(name):
    case = CASES[name]
    result = parse(name, case.text)[0]
    assert (result.workload, result.status) == (case.workload, "ok")
    assert case.figure in figures(result)
    assert [other for other in MODULES if parse(other, case.text)] == [name]


@each_program
def test_a_wrong_answer_is_a_failed_run(name):
    result = parse(name, CASES[name].text.replace(*CASES[name].spoil))[0]
    assert result.status == "failed"
    assert result.reason


@each_program
def test_an_output_cut_at_any_byte_is_never_ok_before_its_end_and_never_misread(name):
    case = CASES[name]
    whole = figures(*results_of(case.text))
    end = case.text.rindex(case.last) + len(case.last)
    for length in range(len(case.text)):
        for result in results_of(case.text[:length]):
            assert result.status == "truncated" or (length >= end and result.status == "ok"), length
            assert set(figures(result)) <= set(whole), length


@given(st.permutations(list(CASES.values())))
@settings(max_examples=25)
def test_benchmarks_in_one_log_read_as_they_do_apart(cases):
    assert essence("".join(case.text for case in cases)) == [
        row for case in cases for row in essence(case.text)
    ]


@given(st.lists(st.tuples(st.integers(0, WHOLE_LOG.count("\n")), st.sampled_from(WARNINGS)), max_size=40))
def test_warnings_between_lines_change_nothing(insertions):
    lines = WHOLE_LOG.split("\n")
    for place, warning in insertions:
        lines.insert(place, warning)
    assert essence("\n".join(lines)) == essence(WHOLE_LOG)


@given(
    st.sampled_from(list(CASES.values())),
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 30),
            st.sampled_from(["nan", "inf", "1e999", "9" * 5000, "\n", "*****", "\u0663", "\0"])
            | st.text("0123456789.eE-+:=#| (", max_size=4),
        ),
        min_size=1,
        max_size=4,
    ),
)
@settings(max_examples=200)
def test_a_mangled_output_gives_only_finite_figures_and_a_reason_for_any_bad_status(case, edits):
    text = case.text
    for share, length, junk in edits:
        place = int(share * len(text))
        text = text[:place] + junk + text[place + length :]
    for result in results_of(text):
        json.dumps([result.measurements, result.phases], allow_nan=False)
        assert result.measurements if result.status == "ok" else result.reason


@pytest.mark.parametrize("filler", [" ", "9", "\n", "1 ", "#", "|", "a("])
def test_long_runs_of_one_character_are_got_through(filler):
    for name, case in CASES.items():
        opening, _, rest = case.text.partition("\n")
        assert case.figure in figures(*parse(name, f"{opening}\n{filler * 3000}\n{rest}"))


@pytest.mark.parametrize("label", ["0: ", "  0: ", "[1,0]<stdout>:", "[prterun-n1-77@1,0]<stdout>: ", "[0] "])
def test_rank_labels_are_seen_through(label):
    assert essence("".join(label + line for line in WHOLE_LOG.splitlines(True))) == essence(WHOLE_LOG)


def test_copies_on_several_ranks_are_read_apart_if_labelled_and_are_never_ok_if_not():
    pairs = list(zip(*(outputs.stream(triad=rate).splitlines(True) for rate in (100.5, 200.5)), strict=True))
    labelled = results_of("".join(f"0: {one}1: {two}" for one, two in pairs))
    assert [(result.status, figures(result)[0][1]) for result in labelled] == [("ok", 100.5), ("ok", 200.5)]
    assert {r.status for r in results_of("".join(one + two for one, two in pairs))} == {"truncated", "failed"}


@pytest.mark.parametrize(
    ("test", "spoil"),
    [
        ("PTRANS", ("0.01 PASSED", "0.01 FAILED")),
        ("HPL", ("...... PASSED", "...... FAILED")),
        ("STREAM", ("Solution Validates", "Failed Validation on array a[]")),
        ("RandomAccess", ("(passed)", "(failed)")),
        ("FFT", ("error 0", "error 2")),
        ("FFT", ("1.2e-15", "0.03")),
    ],
)
def test_hpcc_names_the_one_test_that_failed(test, spoil):
    (result,) = parse("hpcc", outputs.HPCC.replace(*spoil))
    assert result.status == "failed"
    assert [part for part in result.check["detail"].split("; ") if "failed" in part] == [f"{test} failed"]


def test_hpcc_takes_minus_one_for_no_figure_and_keeps_only_its_own_hpl():
    assert "ring_latency" not in str(figures(*results_of(outputs.HPCC)))
    log = outputs.HPCC.partition("Begin of StarFFT")[0] + outputs.hpl()
    assert [row[:2] for row in essence(log)] == [("hpcc", "truncated"), ("hpl", "ok")]


@pytest.mark.parametrize(
    ("title", "workload"),
    [
        ("Bi-Directional Bandwidth", "osu-bibw"),
        ("Broadcast Latency", "osu-bcast"),
        ("Non-blocking All-to-All Latency", "osu-ialltoall"),
        ("All-to-Allv Personalized Exchange Latency", "osu-alltoallv"),
        ("Reduce_scatter Latency", "osu-reduce-scatter"),
    ],
)
def test_osu_results_are_named_after_their_programs(title, workload):
    assert results_of(outputs.osu(title))[0].workload == workload


def test_osu_tables_without_sizes_with_overlap_or_for_each_datatype_are_read():
    barrier = "# OSU MPI Barrier Latency Test v7.3\n# Avg Latency(us)\n     3.25\n"
    assert figures(*results_of(barrier)) == [("latency", 3.25, "us")]
    overlap = "# OSU MPI Non-blocking Gather Latency Test\n# Size Overall(us) Pure Comm.(us) Overlap(%)\n"
    assert figures(*results_of(overlap + "4 9.50 6.25 40.00\n"))[1:] == [
        ("pure_comm", 6.25, "us"),
        ("overlap", 40, "%"),
    ]
    typed = "# OSU MPI_Put Bandwidth Test\n" + "".join(
        f"# Datatype: {name}.\n# Size Bandwidth (MB/s)\n4 8.50\n" for name in ("MPI_CHAR", "MPI_INT")
    )
    found = [(r.workload, r.status, r.parameters["datatype"]) for r in results_of(typed)]
    assert found == [("osu-put-bw", "ok", "MPI_CHAR"), ("osu-put-bw", "ok", "MPI_INT")]


@pytest.mark.parametrize(
    ("after", "status"),
    [
        ("", "ok"),
        ("64        ", "truncated"),
        ("64        2.2", "truncated"),
        ("srun: error: n2: task 1: Segmentation fault\n", "failed"),
        (
            "slurmstepd: error: *** JOB 9 CANCELLED AT noon ***\nsrun: error: n2: task 1: Terminated\n",
            "truncated",
        ),
    ],
)
def test_a_short_osu_sweep_is_judged_by_what_follows_it(after, status):
    (result,) = results_of(outputs.osu(rows=[(1, 1.5), (8, 1.75)]) + after)
    assert (result.status, len(result.measurements)) == (status, 2)
    assert after or "short-sweep" in result.flags


def test_an_osu_row_that_fails_validation_fails_the_run():
    text = "# OSU MPI Bandwidth Test v7.3\n# Size Bandwidth (MB/s) Validation\n1 2.50 Pass\n2 5.00 Fail\n"
    assert results_of(text)[0].reason == "wrong answer: validation failed at 2 bytes"


def test_each_hpl_solve_has_its_own_verdict():
    second = "".join(outputs.hpl(n=4000, verdict="FAILED").splitlines(True)[1:])
    results = results_of(outputs.hpl().replace("End of Tests.\n", second))
    assert [(r.parameters["n"], r.ranks, r.status) for r in results] == [
        ("9000", 6, "ok"),
        ("4000", 6, "failed"),
    ]


def test_hpcg_console_output_and_its_report_are_one_run_only_if_they_agree():
    line = "HPCG result is VALID with a GFLOP/s rating of {}\n"
    assert len(results_of(line.format("17.625001") + outputs.HPCG)) == 1
    assert len(results_of(line.format("21.500000") + outputs.HPCG)) == 2


@pytest.mark.parametrize(
    ("name", "shape", "phases"),
    [
        ("lammps", (4, 2), {"pair": 10, "other": 2.5}),
        ("espresso", (8, 4), {"fft": 32, "dense_algebra": 15, "other": 15.5}),
        ("milc", (16, None), {"solver": 4}),
        ("snap", (6, None), {"sweeps": 5.5}),
        ("hpcg", (12, None), {"mg": 48.5}),
    ],
)
def test_ranks_threads_and_phases_are_read(name, shape, phases):
    (result,) = parse(name, CASES[name].text)
    assert ((result.ranks, result.threads), result.phases) == (shape, phases)


def test_energies_are_neither_better_nor_worse():
    energies = [row for r in results_of(WHOLE_LOG) for row in r.measurements if "energy" in row["metric"]]
    assert [row.get("better") for row in energies] == [None] * 7


def test_what_snap_prints_to_the_screen_is_not_a_second_run():
    screen = " SNAP: SN (Discrete Ordinates) Application Proxy\n Success! Done in a SNAP!\n"
    assert essence(screen + outputs.SNAP) == essence(outputs.SNAP)


def test_minifes_progress_joins_its_report_and_does_not_hide_a_later_hpccg():
    progress, _, _ = outputs.MINIFE.partition("Mini-Application")
    whole = progress + "Final Resid Norm: 2e-09\n"
    assert essence(outputs.MINIFE.replace(progress, whole)) == essence(outputs.MINIFE)
    assert [row[:2] for row in essence(whole + outputs.HPCCG)] == [("minife", "truncated"), ("hpccg", "ok")]


def test_a_gpu_hpls_rate_is_the_whole_jobs_and_osus_tails_are_not_its_mean():
    assert figures(*results_of(outputs.hpl(rate="6.000e+04 ( 1.000e+04)")))[0][1] == 60000
    tails = "# OSU MPI Latency Test v7.4\n# Size  Avg Latency(us)  P99 Tail Lat(us)\n8  1.25  4.50\n"
    assert figures(*results_of(tails)) == [("latency", 1.25, "us"), ("p99_tail_lat", 4.5, "us")]
