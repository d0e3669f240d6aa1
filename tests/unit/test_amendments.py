"""Failing early, corrected patterns, notes and exclusions, on campaigns that the real runner made."""

import json
import shutil
import time

import pytest
from bench.synthetic import write_campaign
from local_cluster import Job

from shakedown.amend import by_hand
from shakedown.amend.reread import keep, reread
from shakedown.core import left_out, progress
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.run import patterns
from shakedown.core.run.output import read_output
from shakedown.core.slurm_queue import Job as QueuedJob
from shakedown.node import frozen
from shakedown.node.exporter.series import Results
from shakedown.node.exporter.watch import Limits, Watcher
from shakedown.node.runner.streaks import Streaks

RIGHT = {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}}
WRONG = {"time": {"unit": "s", "better": "lower", "pattern": r"Took: (\d+)"}}
SCRIPT = '[ $0 != crash ] || {{ echo "ERROR: no mesh"; echo goodbye; exit 3; }}; echo took $0'


def values(campaign):
    return [each["value"] for run in campaign.runs if run["status"] == "ok" for each in run["measurements"]]


def apply(job, *files):
    campaign = job.campaign
    made = reread(campaign, files)
    keep(campaign, made)
    return made


def test_a_wrong_pattern_costs_three_runs_and_is_mended_with_no_new_one(tmp_path, cli):
    job = Job(tmp_path, SCRIPT, ["7", "crash"], changes={"metrics": WRONG}, repeats=4)
    assert [job.run(task=task) for task in range(4)] == [1] * 4
    assert progress.tally(job.campaign) == {"failed": 6, "not launched": 2}
    said = cli("status", job.path, expect=1).stdout
    assert "its output lacks time\n    > took 7\n" in said and "\n    > ERROR: no mesh\n" in said
    assert "1 run of step (param.x=7, nodes=2) not launched" in said and "blocks: 4 done" in said

    stored = {path: path.read_bytes() for path in (job.path / "records").iterdir()}
    job.correct(metrics=RIGHT)
    assert "w.yml has changed, but this campaign runs the copy" in frozen.changes(job.campaign)[0]
    assert "3 ok" in cli("reread", job.path, "--dry-run").stdout and values(job.campaign) == []
    assert "3 runs left as before" in cli("reread", job.path).stdout
    assert values(job.campaign) == [7] * 3 and frozen.changes(job.campaign) == []
    assert all("reread" in run["flags"] for run in job.campaign.runs if run["status"] == "ok")
    assert stored == {path: path.read_bytes() for path in stored}
    mended = next(run["run"] for run in job.campaign.runs if run["status"] == "ok")
    assert "As first read, it was failed: its output lacks time" in cli("show", job.path, mended).stdout

    assert job.run(task=3) == 0 and len(job.campaign.stopped) == 2  # Only a retry launches them.
    waiting = progress.blocks(job.campaign, time.time(), {"b00004": QueuedJob("9_3", "PENDING", "Priority")})
    assert [(block.state, block.reason) for block in waiting[2:]] == [("done", ""), ("queued", "Priority")]
    job.run("--retry", task=3)
    assert values(job.campaign) == [7] * 4 and not job.campaign.stopped
    assert list(left_out.cautions(job.campaign)) == []


def failing(reason, **more):
    return {"status": "failed", "reason": reason, "measurements": [], **more}


OK, HOSTS = {"status": "ok"}, ["n1", "gpu", "n3"]


def crash(said, code=139):
    return failing(f"it ended with exit status {code}", output=f"step 7\n{said}\n")


SEGV = [crash(f"srun: error: {tasks}: Segmentation fault") for tasks in ("n1: task 3", "gpu: tasks 0-1")]


@pytest.mark.parametrize(
    ("ends", "is_stopped"),
    [
        ([*SEGV, crash("srun: error: n3: task 9: Segmentation fault", 143)], True),
        (SEGV, False),
        ([crash(f"ERROR: no {what}") for what in ("mesh", "licence", "memory")], False),
        ([failing("a"), failing("a"), OK, failing("a")], False),
        ([failing("not ok on n1", alone={"n1": {}})] * 3, False),
        ([failing("not ok on n1", alone=dict.fromkeys(HOSTS))] * 3, True),
    ],
)
def test_a_configuration_is_stopped_by_three_failures_in_a_row_that_are_alike(tmp_path, ends, is_stopped):
    streaks = Streaks(tmp_path, HOSTS, "1", is_retry=False)
    for number, result in enumerate(ends):
        streaks.add({"run": f"r{number}", "config": "c1"}, result, result.get("output", ""))
    assert [streaks.is_hopeless({"config": name}) for name in ("c1", "c2")] == [is_stopped, False]


def test_a_corrected_check_can_fail_a_run_and_each_node_alone_is_read_again(tmp_path):
    script = "[ $SLURMD_NODENAME = a ] && echo took 2 || echo took 4"
    job = Job(tmp_path, script, ["1"], changes={"metrics": WRONG, "alone": True})
    assert job.run() == 1
    job.correct(metrics=RIGHT)
    assert apply(job).is_good and values(job.campaign) == [3, 2, 4]
    job.correct(check={"metric": "time", "value": 2, "tolerance": 0.1}, command="other")
    made = apply(job, tmp_path / "w.yml")
    assert not made.is_good and "the change to `command` is not applied" in made.lines[0]
    assert list(job.campaign.runs[0]["alone"]) == ["b"] and frozen.changes(job.campaign)


def test_a_run_that_was_under_way_while_the_patterns_changed_is_pointed_out(tmp_path):
    job = Job(tmp_path, "touch begun; until [ -e go ]; do sleep 0.05; done; echo took 12", ["1"])
    running = job.start()
    job.wait_for("begun")
    job.correct(metrics={"time": RIGHT["time"] | {"pattern": r"took 1(\d)"}})
    apply(job)
    (tmp_path / "go").touch()
    assert running.wait(60) == 0 and values(job.campaign) == [12]
    assert "step's earlier patterns read r000001" in next(left_out.cautions(job.campaign))
    assert apply(job).is_good and values(job.campaign) == [2] and not list(left_out.cautions(job.campaign))


def test_a_pattern_that_never_ends_fails_its_run(monkeypatch):
    monkeypatch.setattr(patterns, "LEAST_SECONDS", 0.05)
    rule = {"unit": "s", "better": "lower", "source": "", "pattern": r"(?:\S+\s*)+took (\S+) s"}
    workload = {"name": "w", "parser": "", "check": None, "metrics": {"time": rule}}
    parsed = read_output(workload, "a long line that holds no such word at all " * 3, {})
    assert parsed.status == "failed" and "takes too long" in parsed.reason


@pytest.mark.extended
def test_a_runs_output_is_on_the_disk_while_a_slow_pattern_reads_it(tmp_path):
    slow = {"time": RIGHT["time"] | {"pattern": r"(?:\S+\s*)+took (\S+) s"}}
    job = Job(
        tmp_path,
        "echo a long line that holds no such word at all, and it goes on",
        ["1"],
        changes={"metrics": slow},
    )
    running = job.start()
    job.wait_for("campaign/records/b00001.001.log")
    assert job.campaign.runs == [] and running.wait(60) == 1
    (run,) = job.campaign.runs
    assert "takes too long" in run["reason"] and "no such word" in job.campaign.output(run)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    return write_campaign(tmp_path_factory.mktemp("measured") / "networks", workloads=["cg"])


@pytest.fixture
def copy(measured, tmp_path):
    return shutil.copytree(measured, tmp_path / "networks")


def test_every_answer_shows_an_exclusion_until_it_is_undone(copy, cli):
    before, run = cli("compare", copy, "--format", "json").stdout, Campaign(copy).runs[0]["run"]
    cli("exclude", copy, run, "--reason", "a <b>backup</b>\nran")
    by_hand.add_note(Campaign(copy), "new firmware", None)
    assert run not in [each["run"] for each in Campaign(copy).runs]
    compared = cli("compare", copy, "--format", "json")
    assert compared.stdout != before and f"excluded by hand: {run} (a <b>backup</b> ran)" in compared.stderr
    for command in ("status", "show", "export"):
        done = cli(command, copy)
        assert "backup" in done.stdout + done.stderr and "no record" not in done.stderr, command
    watcher = Watcher(copy.parent, Limits())
    watcher.refresh(time.time())
    assert 'status="excluded"} 1.0' in Results(watcher).render(time.time()).decode()
    by_hand.include(Campaign(copy), [run])
    watcher.refresh(time.time())
    assert "excluded" not in Results(watcher).render(time.time()).decode()
    assert Campaign(copy).runs == Campaign(copy.parent / "networks").runs and not Campaign(copy).excluded


@pytest.mark.extended
def test_the_slower_answers_show_it_too(copy, cli):
    by_hand.exclude(Campaign(copy), [Campaign(copy).runs[0]["run"]], "a <b>backup</b> ran")
    by_hand.add_note(Campaign(copy), "new firmware", None)
    for command in ("findings", "explain", "predict", "history"):
        assert "backup" in cli(command, copy, expect=None).stderr, command
    cli("report", copy)
    page = (copy / "report.html").read_text()
    assert "a &lt;b&gt;backup&lt;/b&gt; ran" in page and "new firmware" in page


def test_a_cut_line_of_amendments_spoils_no_other_and_is_reported(copy, cli):
    first, second = (run["run"] for run in Campaign(copy).runs[:2])
    by_hand.exclude(Campaign(copy), [first], "one")
    path = copy / "amendments.jsonl"
    path.write_bytes(path.read_bytes()[:-9])
    by_hand.exclude(Campaign(copy), [second], "two")
    assert [why for _, why in Campaign(copy).excluded] == ["two"]
    assert "amendments.jsonl: line 1 is damaged" in cli("show", copy).stderr


def test_bad_amendments_are_refused_and_nothing_is_written(copy):
    campaign = Campaign(copy)
    run = campaign.runs[0]["run"]
    for act, complaint in [
        (lambda: by_hand.exclude(campaign, [run, "r999999"], "why"), "has no run 'r999999'"),
        (lambda: by_hand.exclude(campaign, [run], " "), "--reason has 0 characters"),
        (lambda: by_hand.include(campaign, [run]), "is not excluded"),
        (lambda: by_hand.add_note(campaign, "x" * 2001, None), "give it 1 to 2,000"),
    ]:
        with pytest.raises(InputError, match=complaint):
            act()
    assert not campaign.amendments.path.exists()


def test_a_header_without_an_id_is_named(copy):
    header = json.loads((copy / "campaign.json").read_text())
    (copy / "campaign.json").write_text(json.dumps({key: header[key] for key in header.keys() - {"id"}}))
    with pytest.raises(InputError, match=r"campaign.json: is damaged \(it has no id\)"):
        Campaign(copy)
