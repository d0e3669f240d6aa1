"""Every benchmark on many ranks. They run in one process, on a simulated MPI."""

import functools

import pytest
from bench import programs
from programs import simulated
from programs.test_micro_catalog import OURS as MICRO
from programs.test_micro_catalog import smoke_command
from programs.test_proxy_catalog import PROXIES, settings
from programs.tiny import TINY, answers

from shakedown.core import formula

EXTENDED = [pytest.mark.extended, pytest.mark.timeout(1800)]
FEW, MANY = 64, 1024
SLACK = 1.6  # More ranks have a full set of neighbours, and the busiest of more ranks is busier.
# The power of the rank count by which a method makes something grow. All else stays as it is.
GROWTH = {
    # A transpose is with each rank of a row, and a pencil is as long as the box.
    "hydro-transpose": {"transpose messages": 1 / 2, "memory": 1 / 3},
    # The same; and as pencils get longer and thinner, their sides grow.
    "beam-pic": {"transpose messages": 1 / 2, "field bytes": 1 / 6, "migrate bytes": 1 / 6},
    # Ever more bricks have others on all sides. The busiest rank has 6, 9 and 11 partners on 64, 256 and 1,024.
    "contact": {"exchange messages": 1 / 8, "exchange bytes": 1 / 8},
    # Each rank knows where every rank's blocks begin.
    "amr": {"regrid bytes": 1},
}
# On 1,024 ranks, one trial would need 63 GB and the other would take many minutes.
TRIALS = {"flame": "check_known_answers", "low-mach": "check_second_order"}
QUICK = ("cg", "contact-search", "sweep", "torus-pic")


@functools.cache
def costs(name, ranks):
    """What the busiest rank holds and sends, in a timed phase."""
    metered = simulated.run(*TINY[name], ranks=ranks, without=TRIALS.get(name, "") if ranks > FEW else "")
    sent = {f"{phase} {k}": v for phase, each in metered.phases.items() for k, v in each._asdict().items()}
    assert sent
    return sent | {"memory": metered.timed_memory}


def outgrown(name, ranks, powers):
    """A phase that only many ranks have may cost as much as the dearest other. So may low-mach's `projection`,
    which there carries its coefficients to the merged levels."""
    few, found = {k: v for k, v in costs(name, FEW).items() if not k.startswith("projection")}, {}
    for key, value in costs(name, ranks).items():
        usual = few.get(key) or max(v for k, v in few.items() if k.split()[-1] == key.split()[-1])
        if value > SLACK * usual * (ranks / FEW) ** powers.get(key, 0):
            found[key] = usual, value
    return found


@pytest.mark.parametrize("name", [n if n in QUICK else pytest.param(n, marks=EXTENDED) for n in TINY])
def test_the_simulated_mpi_gives_the_answer_that_open_mpi_does(run, name):
    found = answers(simulated.run(*TINY[name], ranks=4).result)
    assert found == pytest.approx(answers(run(*TINY[name], ranks=4)), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("name", [n if n in QUICK else pytest.param(n, marks=EXTENDED) for n in TINY])
def test_a_proxy_passes_on_1024_ranks_and_a_rank_costs_only_what_its_method_must(name):
    powers = GROWTH.get(name, {})
    assert outgrown(name, MANY, powers) == {}
    assert (
        outgrown(name, MANY, {}).keys() == powers.keys()
    )  # So the check can fail, and no exception is idle.


@pytest.mark.parametrize(
    ("name", "ranks"),
    [
        pytest.param(*each, marks=EXTENDED)
        for each in (("cg", 16_384), ("contact-search", 16_384), ("sweep", 16_384), ("sweep", 100_000))
    ],
)
def test_the_lightest_go_further(name, ranks):
    assert outgrown(name, ranks, {}) == {}


@pytest.mark.extended
@pytest.mark.parametrize("bands", [16, 512])
def test_a_wrong_force_fails_atmosphere_on_many_bands_as_on_few(tmp_path, bands):
    source = programs.altered_source(
        "proxies/atmosphere/hydrostatic.c", "+ jump * ", "+ 0.95 * jump * ", tmp_path
    )
    command = "atmosphere", "--cells", "16x8x2", "--steps", 1
    assert f"in {bands} bands" in (sound := simulated.launch(*command, ranks=2 * bands)).stdout
    assert sound.returncode == 0
    wrong = simulated.launch(*command, ranks=2 * bands, source=source)
    assert "Williamson 2" in programs.parsed(wrong, 1).reason


def micro_memory(workload, ranks):
    least = {
        "seconds": 0.1 if workload["name"] == "soak" else 0.001,
        "bytes": 64,
        "array_bytes": 8192,
        "rounds": 8,
        "api": "posix",
        "transfer": 16,
        "mb_per_node": 0.001,
        "files_per_node": 8,
    }
    least["max_bytes"] = {"memory-latency": 4096, "overlap": 1024}.get(workload["name"], 16)
    command = smoke_command(workload, {"memory_mb": "100"}, **least)
    node_ranks = workload.get("ranks", {}).get("per_node") or 16
    return simulated.run(*command, ranks=ranks, node_ranks=node_ranks).memory


@pytest.mark.extended
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("workload", MICRO, ids=lambda workload: workload["name"])
def test_a_micro_benchmark_passes_on_many_ranks(workload):
    """The first rank reports on each of the others, so it holds a name and a figure for each; or its links."""
    most = 16_384 if workload["name"] in ("barrier", "broadcast", "pingpong") else MANY
    few, each = micro_memory(workload, FEW), 1024 if workload["name"] == "all-pairs" else 128
    for ranks in {MANY, most}:
        assert micro_memory(workload, ranks) <= few + each * ranks


@pytest.mark.parametrize("name", TINY)
def test_by_its_formulas_weak_scaling_goes_to_100000_ranks_in_the_same_memory(name):
    def memory(ranks):
        _, values, allowed = settings(name, "study", ranks, scaling="weak")
        assert allowed
        return formula.evaluate(PROXIES[name].memory_mb_per_rank, values)

    for ranks in 1024, 16_384, 98_304, 100_000:
        assert memory(ranks) <= SLACK * memory(FEW) * (ranks / FEW) ** GROWTH.get(name, {}).get("memory", 0)


@pytest.mark.extended
@pytest.mark.parametrize("name", TINY)
def test_its_first_rank_lays_out_100000(name):
    """It runs alone, as if the rest agreed with it, until it needs one of them."""
    (program, *arguments), *_ = settings(name, "quick", 100_000, scaling="weak")
    done = simulated.launch(program.name, *arguments, ranks=100_000, alone=True)
    assert (done.returncode, done.stderr) == (0, "the first rank needs another\n")
