"""The storage benchmark, on this machine's disk; and the parser of fio, on the real program."""

import resource
import subprocess

import pytest
from bench.programs import value
from programs.conftest import preloadable

from shakedown.core.parsers import parse
from shakedown.core.run.output import read_output
from shakedown.spec import catalog

SMALL = "--bytes", "1M", "--transfer", "64K"


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    return preloadable("storage_shim.c", tmp_path_factory)


@pytest.fixture
def storage(run, tmp_path):
    def started(*arguments, env=(), **options):
        result = run("storage", *arguments, env={"SHAKEDOWN_STORAGE": tmp_path, **dict(env)}, **options)
        assert not list(tmp_path.iterdir())
        return result

    return started


@pytest.mark.parametrize("api", ["posix", "mpiio", "collective"])
@pytest.mark.parametrize("mode", ["stream", "shared", "records"])
def test_all_is_written_and_read_back_from_no_cache(storage, pretend, mode, api):
    size = "--bytes", 470_080, "--transfer", 47_008
    result = storage("--mode", mode, "--api", api, *size, ranks=4, env=pretend(node_ranks=2))
    assert result.check["detail"].endswith("0 of 40 transfers came back changed")
    assert (result.parameters["reader"], value(result, "cached_share")) == ("another node", 0)
    assert value(result, "written") == pytest.approx(4 * 0.47008)
    assert value(result, "write_bandwidth") == pytest.approx(4 * 0.47008 / result.phases["write"], rel=0.9)


@pytest.mark.parametrize("option", ["--evict=false", "--sync=false"])
def test_reads_from_the_cache_are_seen(storage, option):
    assert value(storage(*SMALL, option), "cached_share") > 50


@pytest.mark.parametrize("mode", ["stream", "shared", "records"])
@pytest.mark.parametrize("fault", [{"FLIP": 0}, {"FLIP": 65535}, {"MISPLACE": 65536}])
def test_a_flipped_byte_or_a_misplaced_read_fails_the_run(storage, shim, mode, fault):
    result = storage("--mode", mode, *SMALL, ranks=2, expect=1, env={"LD_PRELOAD": shim, **fault})
    assert "2 of 32 transfers came back changed" in result.reason
    assert not [each for each in result.measurements if "better" in each]


def test_a_write_that_fails_is_named_and_nothing_is_left(storage, shim):
    result = storage(*SMALL, ranks=2, expect=1, env={"LD_PRELOAD": shim, "FULL": 1})
    assert "write failed on rank 0: No space left on device" in result.reason


@pytest.mark.parametrize("api", ["posix", "collective"])
def test_it_stops_at_the_time_limit(storage, api):
    result = storage(
        "--mode", "shared", "--api", api, "--bytes", "1G", "--transfer", 64, "--seconds", 0.05, ranks=2
    )
    assert 0 < value(result, "written") < 100


@pytest.mark.parametrize("directories", ["private", "shared"])
def test_files_are_created_stated_and_deleted(storage, pretend, directories):
    arguments = "--mode", "metadata", "--directories", directories, "--files", 50
    assert value(storage(*arguments, ranks=4, env=pretend(node_ranks=2)), "files") == 200


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["--bytes", "9000G"], "MB are free for each; lower --bytes"),
        (["--direct", "--transfer", 47008], "a multiple of 4096"),
        (["--bytes", 5], "--transfer is more than --bytes"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(refusal, tmp_path, arguments, cure):
    assert cure in refusal("storage", *arguments, ranks=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def fio(*arguments, **options):
    return subprocess.run(["fio", *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize("name", ["fio-stream", "fio-random"])
def test_fios_workloads_give_their_metrics_and_what_the_proofs_need(tmp_path, name):
    workload = catalog.find_workload(name)
    values = workload.parameters | workload.sizes["smoke"].parameters | {"directory": str(tmp_path)}
    done = fio(*(word.format_map(values) for word in workload.command[1:]), cwd=tmp_path)
    result = read_output(workload.as_dict(), done.stdout, values)
    assert (result.status, result.parameters["direct"], result.parameters["sync"]) == ("ok", "true", "true")
    assert not list(tmp_path.iterdir())


def test_fios_formats_agree_and_its_clones_add_up(tmp_path):
    job = (
        "--name=j",
        "--rw=rw",
        "--size=1M",
        "--bs=4K",
        "--numjobs=2",
        "--rate_iops=1000",
        f"--directory={tmp_path}",
    )
    for form in "normal", "json", "terse", "terse --terse-version=5":
        (result,) = parse("fio", fio(*job, *f"--output-format={form}".split()).stdout)
        for way in "read", "write":
            rate = next(each for each in result.measurements if each["metric"] == f"{way}_bandwidth")
            assert rate["unit"] == "KiB/s" and rate["value"] == pytest.approx(
                4 * value(result, f"{way}_iops"), rel=0.02
            )
        assert (result.status, result.parameters["numjobs"]) == ("ok", "2")


@pytest.mark.parametrize("form", ["normal", "json"])
def test_a_fio_that_cannot_write_has_failed(tmp_path, form):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    job = "--name=j", "--rw=write", "--size=1M", "--fallocate=none", "--thread", f"--output-format={form}"
    done = fio(*job, cwd=tmp_path, preexec_fn=limited, restore_signals=False)
    assert {result.status for result in parse("fio", done.stdout + done.stderr)} == {"failed"}
