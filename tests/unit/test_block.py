"""A campaign's own job script and runner, with real collectors, on this machine and without Slurm or root."""

import signal

from local_cluster import Job


def test_each_run_is_recorded_once_with_its_metric_output_and_both_nodes_counters(tmp_path):
    job = Job(tmp_path, "echo took $0 on $SLURMD_NODENAME")
    assert job.run() == job.run() == 0
    campaign = job.campaign
    assert [attempt.end["outcome"] for attempt in campaign.attempts] == ["complete"]
    assert [run["run"] for run in campaign.runs] == [run["run"] for run in campaign.planned()]
    for run in campaign.runs:
        x = run["factors"]["param.x"]
        assert [each["value"] for each in run["measurements"]] == [int(x)]
        assert f"took {x} on a\n" in campaign.output(run) and f"took {x} on b\n" in campaign.output(run)
        nodes = campaign.unpack(run["detail"])["nodes"]
        assert list(nodes) == ["a", "b"] and all(node["seconds"] > 0 for node in nodes.values())
        assert {c["claim"]: c["verdict"] for c in run["proof"]}[
            "binding"
        ] == "unknown"  # There is no witness.


def test_a_failure_and_a_hang_are_recorded_and_only_a_retry_runs_them_again(tmp_path):
    script = "[ -e mended ] || case $0 in crash) exit 3 ;; hang) sleep 50 ;; esac; echo took 1"
    job = Job(tmp_path, script, ["crash", "hang", "fine"], timeout=3)
    assert job.run() == 1
    (tmp_path / "mended").touch()
    assert job.run() == 0
    assert job.statuses == {"crash": "failed", "hang": "timeout", "fine": "ok"}
    assert job.run("--retry") == 0
    assert set(job.statuses.values()) == {"ok"} and len(job.campaign.superseded) == 3


def test_a_job_that_slurm_ends_says_so_and_the_next_runs_the_whole_block_again(tmp_path):
    job = Job(tmp_path, "[ -e resumed ] || (touch begun; sleep 50); echo took 1")
    running = job.start()
    job.wait_for("begun")
    running.send_signal(signal.SIGTERM)
    assert running.wait(60) == 1
    assert (job.campaign.attempts[0].end["outcome"], job.statuses) == ("interrupted", {})
    (tmp_path / "resumed").touch()
    assert job.run() == 0
    assert [run["attempt"] for run in job.campaign.runs] == ["2", "2"]


def test_a_changed_image_stops_the_block_before_its_next_run(tmp_path):
    job = Job(tmp_path, "echo changed > image.sif; echo took 1")
    assert job.run() == 1
    assert list(job.statuses.values()) == ["ok"]
    assert "is not the image that this campaign was planned for" in job.campaign.attempts[0].end["reason"]


def test_a_run_whose_job_was_suspended_is_invalid(tmp_path):
    job = Job(tmp_path, "touch begun; until [ -e go ]; do sleep 0.05; done; echo took 1", ["1"])
    running = job.start()
    job.wait_for("begun")
    running.send_signal(signal.SIGSTOP)
    running.send_signal(signal.SIGCONT)
    (tmp_path / "go").touch()
    assert running.wait(60) == 1
    assert job.statuses == {"1": "invalid"}


def test_each_node_reads_the_program_and_its_libraries_once_before_the_first_run(tmp_path):
    program, cat = tmp_path / "a shell; $(exit 1)", tmp_path / "bin/cat"
    program.symlink_to("/bin/sh")
    cat.parent.mkdir()
    cat.write_text(f'#!/bin/sh\necho "$SLURMD_NODENAME read ${{2##*/}}" >> {tmp_path}/events\n')
    cat.chmod(0o755)
    assert Job(tmp_path, "echo run >> events; echo took 1", shell=str(program)).run() == 0
    events = (tmp_path / "events").read_text().splitlines()
    read = sorted(f"{node} read {name}" for node in "ab" for name in (program.name, "libc.so.6"))
    assert (sorted(events[:4]), events[4:]) == (read, ["run"] * 4)


REFUSING = """case $LD_PRELOAD in *witness*)
    echo "step: /lib64/libc.so.6: version 'GLIBC_2.34' not found (required by /lib/libshakedown-witness.so)"; exit 1
esac; echo took $0"""


def test_a_program_that_cannot_load_the_witness_runs_without_it(tmp_path):
    job = Job(tmp_path, REFUSING, levels=["1"])
    assert job.run() == 0
    (run,) = job.campaign.runs
    assert "no-witness" in run["flags"] and "LD_PRELOAD= " in run["command"]
    assert {claim["claim"]: claim["verdict"] for claim in run["proof"]}["hosts"] == "unknown"


def test_without_the_witness_a_level_that_only_it_can_set_is_invalid(tmp_path):
    job = Job(tmp_path, REFUSING, levels=["1"], tunings={"default": {"thp": "off"}})
    assert job.run() == 1
    assert job.statuses == {"1": "invalid"}
