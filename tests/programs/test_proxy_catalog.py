"""What the catalog says of each proxy is what its program does."""

import pytest
from bench import programs
from programs.tiny import TINY

from shakedown.core import formula
from shakedown.spec import catalog

PROXIES = {
    name: each for name, each in catalog.workloads().items() if each.kind == "proxy" and not each.bundle
}
OURS = [name for name, each in PROXIES.items() if each.runs_in == "image"]
WITH_PEAK_MEMORY = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:], close_fds=False); "
    "sys.stderr.write(f'peak {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}\\n'); sys.exit(status)"
)


def settings(name, size, ranks, **changed):
    workload = PROXIES[name]
    shape = dict.fromkeys(("nodes", "threads"), "1") | dict.fromkeys(("ranks", "ranks_per_node"), str(ranks))
    values = shape | workload.parameters | workload.sizes[size].parameters | changed
    program, *arguments = (word.format_map(values) for word in workload.command)
    allowed = all(formula.evaluate(condition, values) for condition in workload.requires.values())
    return [programs.build(program), *arguments], values, allowed


def test_every_proxy_is_in_the_catalog_with_three_sizes_and_a_page():
    built = {path.name for path in (programs.SOURCE / "proxies").iterdir()}
    assert {PROXIES[name].command[0] for name in OURS} == built
    for name in OURS:
        assert list(PROXIES[name].sizes) == ["smoke", "quick", "study", *["snap"] * (name == "sweep")]
    assert TINY.keys() == set(OURS)
    assert all((programs.ROOT / f"docs/applications/{name}.md").exists() for name in built)


def test_each_original_has_one_stand_in():
    originals = [original for each in catalog.workloads().values() for original in each.stands_for]
    assert len(originals) == len(set(originals))


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(
    ("size", "ranks", "scaling"),
    [
        ("smoke", 2, "weak"),
        pytest.param("quick", 2, "weak", marks=pytest.mark.extended),
        pytest.param("quick", 3, "strong", marks=pytest.mark.extended),
    ],
)
def test_it_gives_the_promised_figures_within_the_promised_memory(name, size, ranks, scaling):
    if ranks == 3 and name in ("mesh-transport", "scattering"):  # Their boxes are too small to cut in three.
        ranks = 4
    command, values, allowed = settings(name, size, ranks, scaling=scaling)
    done = programs.launch("python3", "-S", "-c", WITH_PEAK_MEMORY, *command, ranks=ranks)
    result, workload = programs.parsed(done), PROXIES[name]
    assert allowed
    assert result.workload == name
    assert result.phases
    compared = {m["metric"]: (m["unit"], m["better"]) for m in result.measurements if "better" in m}
    assert compared.items() >= {key: (m.unit, m.better) for key, m in workload.metrics.items()}.items()
    peak = max(int(line.split()[1]) for line in done.stderr.splitlines() if line.startswith("peak ")) / 1024
    assert peak <= formula.evaluate(workload.memory_mb_per_rank, values) <= 2 * peak + 60


@pytest.mark.extended
@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(("ranks", "scaling"), [(6, "weak"), (20, "weak"), (23, "strong"), (80, "strong")])
def test_it_takes_just_the_rank_counts_that_plan_allows(name, ranks, scaling):
    command, _, allowed = settings(name, "smoke", ranks, scaling=scaling)
    done = programs.launch(*command, ranks=ranks)
    assert done.returncode == (0 if allowed else 2), done.stdout[-2000:] + done.stderr[-2000:]
    assert allowed or scaling == "strong"
