"""The tuner on a fake node: every knob, every refusal, and every way of being interrupted."""

import errno
import itertools
import json
import os
import stat

import pytest
from tunable_node import CPU, EPILOG, NET, OWN_JOB, THP, UID, Killed, TunableNode

from shakedown.deploy import tuning
from shakedown.tuner import tuning_profiles
from shakedown.tuner.journal import ACTIVE, SAVED


@pytest.fixture
def node(tmp_path):
    return TunableNode(tmp_path)


def policies(file, value, cpus=range(4)):
    return {f"{CPU}/cpufreq/policy{cpu}/{file}": value for cpu in cpus}


def differences(node, before):
    return {k: v for k, v in node.snapshot().items() if before.get(k) != v and k not in (ACTIVE, SAVED)}


def assert_refused(node, reason, settings=None, optional=()):
    before = node.snapshot()
    said = node.apply(settings or {"thp": "never"}, optional)
    assert (said["ok"], said["active"]) == (False, "")
    assert reason in said["reason"]
    assert node.writes == []
    assert node.snapshot() == before


EFFECTS = {
    ("governor", "performance"): policies("scaling_governor", "performance")
    | policies("energy_performance_preference", "performance"),
    ("energy_preference", "power"): policies("energy_performance_preference", "power"),
    ("turbo", "off"): {f"{CPU}/intel_pstate/no_turbo": "1"},
    ("smt", "off"): {f"{CPU}/smt/control": "off", f"{CPU}/online": "0-1"}
    | policies("affected_cpus", "", (2, 3)),
    ("thp", "never"): {f"{THP}/enabled": "always madvise [never]"},
    ("thp_defrag", "defer+madvise"): {f"{THP}/defrag": "always defer [defer+madvise] madvise never"},
    ("huge_pages", "64"): {"/proc/sys/vm/nr_hugepages": "64"},
    ("numa_balancing", "0"): {"/proc/sys/kernel/numa_balancing": "0"},
    ("zone_reclaim", "1"): {"/proc/sys/vm/zone_reclaim_mode": "1"},
    ("cstate_limit_us", "2"): {f"{CPU}/cpu{cpu}/cpuidle/state2/disable": "1" for cpu in range(4)},
    ("sysctl.net.ipv4.tcp_rmem", "1 2 3"): {"/proc/sys/net/ipv4/tcp_rmem": "1 2 3"},
    ("sysctl.net/ipv4/conf/eth3/rp_filter", "0"): {"/proc/sys/net/ipv4/conf/eth3/rp_filter": "0"},
    ("sysctl.vm.dirty_bytes", "9999"): {"/proc/sys/vm/dirty_bytes": "9999", "/proc/sys/vm/dirty_ratio": "0"},
    ("mtu.eth3", "9000"): {f"{NET}/eth3/mtu": "9000"},
    ("coalesce.eth3.rx-usecs", "0"): {"/sys/kept/rx-usecs": "0"},
    ("coalesce.eth3.adaptive-rx", "off"): {"/sys/kept/adaptive-rx": "off"},
    ("tuned", "hpc-compute"): {
        "/sys/kept/tuned": "hpc-compute",
        "/etc/tuned/profile_mode": "manual",
        "/proc/sys/vm/zone_reclaim_mode": "1",
    },
}
MANY = {"smt": "off", "tuned": "hpc-compute", "governor": "performance", "zone_reclaim": "0"}
MANY |= {"irq_affinity": "0", "mtu.eth3": "9000", "huge_pages": "64"}


@pytest.mark.parametrize(("knob", "value"), EFFECTS)
def test_a_knob_changes_just_its_own_files_and_goes_back(node, knob, value):
    before = node.snapshot()
    wanted = {"ok": True, "reason": "", "active": "own", "knobs": {knob: value}}
    assert node.apply({knob: value}) == node.ask("status") == wanted
    assert differences(node, before) == EFFECTS[knob, value]
    assert node.read(ACTIVE).endswith('\nshakedown_tuning_active{profile="own"} 1')
    assert node.path(ACTIVE).stat().st_mode & stat.S_IROTH
    assert node.ask("restore") == {"ok": True, "reason": "", "active": "", "knobs": {}}
    assert node.snapshot() == before


@pytest.mark.parametrize("name", ["throughput", "low-latency", "quiet", "powersave"])
def test_a_shipped_profile_applies_whole_and_goes_back(node, name):
    profile, before = tuning.profiles([name])[name], node.snapshot()
    said = node.apply(profile.settings)
    assert said["ok"], said["reason"]
    assert said["knobs"].keys() == profile.settings.keys()
    assert differences(node, before)
    assert node.epilog()["ok"]
    assert node.snapshot() == before


def test_interrupts_move_but_for_the_kernels_own_and_those_of_slurm_and_storage(node):
    before = node.snapshot()
    assert node.apply({"irq_affinity": "0"})["knobs"] == {"irq_affinity": "0 (2 of 6 interrupts)"}
    moved = {f"/proc/irq/{irq}/smp_affinity_list": "0" for irq in (33, 50)}
    assert differences(node, before) == moved | {"/sys/kept/irqbalance": "inactive"}
    node.remove("/proc/irq/50")  # Its driver has freed it.
    assert node.ask("status")["ok"] and node.ask("restore")["ok"]
    assert differences(node, before) == {}


def test_the_watchdog_goes_back_though_its_parts_were_read_while_it_was_off(node):
    before = node.snapshot()
    assert node.apply({"sysctl.kernel.watchdog": "0"})["ok"]
    assert node.read("/proc/sys/kernel/soft_watchdog") == "0"  # As `sysctl -a` would.
    assert node.epilog()["ok"]
    assert node.snapshot() == before


def test_a_watchdog_that_the_site_keeps_off_can_still_be_turned_on(node):
    node.write("/proc/sys/kernel/watchdog", "0")
    before = node.snapshot()
    assert node.apply({"sysctl.kernel.watchdog": "1"})["ok"] and node.epilog()["ok"]
    assert node.snapshot() == before


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 runs out of interrupt vectors")
def test_more_interrupts_than_a_cpu_has_vectors_for(node):
    for irq in range(100, 400):
        node.put(f"/proc/irq/{irq}/smp_affinity_list", "0-3")
    before = node.snapshot()
    assert_refused(node, "303 interrupts don't fit on CPU 0", {"irq_affinity": "0"})
    assert "don't fit on CPU 0" in tuning_profiles.survey(node)["own"]
    node.refused["/proc/irq/399/smp_affinity_list"] = errno.ENOSPC
    said = node.apply(tuning.profiles(["quiet"])["quiet"].settings)
    assert (said["ok"], said["knobs"]["irq_affinity"]) == (True, "0-2 (301 of 306 interrupts)")
    assert node.epilog()["ok"] and node.snapshot() == before


@pytest.mark.parametrize("flags", ["fpu aperfmperf", "fpu ida"])
def test_turbo_that_the_firmware_has_disabled_is_left_if_optional(node, flags):
    node.put("/proc/cpuinfo", f"flags\t\t: {flags}")
    node.put(f"{CPU}/intel_pstate/no_turbo", 1)
    node.refused[f"{CPU}/intel_pstate/no_turbo"] = errno.EPERM
    before, profile = node.snapshot(), tuning.profiles(["throughput"])["throughput"]
    said = node.apply(profile.settings, profile.optional)
    assert said["ok"] and said["knobs"]["turbo"].startswith("absent (")
    assert node.epilog()["ok"] and node.snapshot() == before
    assert not node.apply(profile.settings)["ok"]
    assert ("the firmware has disabled turbo" in tuning_profiles.survey(node)["own"]) == ("ida" not in flags)


def test_an_interrupt_that_lost_its_cpu_with_smt_off_gets_it_back(node):
    node.remove("/proc/700")  # irqbalance.
    node.put("/proc/irq/30/smp_affinity_list", 3)
    before = node.snapshot()
    assert node.apply({"smt": "off"})["ok"] and node.read("/proc/irq/30/smp_affinity_list") == "0-3"
    assert node.epilog()["ok"] and node.snapshot() == before


def test_interrupts_of_which_none_moves_are_not_called_moved(node):
    node.refused |= {f"/proc/irq/{irq}/smp_affinity_list": errno.EPERM for irq in (33, 50)}
    assert (
        "lets none of 3 interrupts be moved; all was rolled back"
        in node.apply({"irq_affinity": "0"})["reason"]
    )


def test_caches_are_written_out_and_dropped_before_huge_pages_are_reserved(node):
    said = node.apply({"huge_pages": "8", "drop_caches": "on"})
    assert said["knobs"] == {"drop_caches": "done", "huge_pages": "8"}
    assert node.writes == ["/proc/sys/vm/drop_caches", "/proc/sys/vm/nr_hugepages"]
    assert "sync" in node.commands and node.read("/proc/sys/vm/drop_caches") == "3"


@pytest.mark.parametrize("switches", [["boost"], ["policy0/boost", "policy1/boost"]])
def test_turbo_is_boost_with_other_drivers(node, switches):
    node.remove(f"{CPU}/intel_pstate")
    for switch in switches:
        node.put(f"{CPU}/cpufreq/{switch}", 1)
    before = node.snapshot()
    assert node.apply({"turbo": "off"})["ok"]
    assert differences(node, before) == {f"{CPU}/cpufreq/{switch}": "0" for switch in switches}


def test_a_size_of_huge_page_with_its_own_setting_cannot_escape_the_profile(node):
    node.put(f"{THP}/hugepages-64kB/enabled", "[always] inherit madvise never")
    assert node.apply({"thp": "never"})["ok"]
    assert "[inherit]" in node.read(f"{THP}/hugepages-64kB/enabled")


def test_cpus_that_a_profile_wakes_are_tuned_and_restored_too(node):
    node.write(f"{CPU}/smt/control", "off")
    before = node.snapshot()
    assert node.apply({"smt": "on", "governor": "performance"})["ok"]
    assert policies("scaling_governor", "performance").items() <= node.snapshot().items()
    node.refused[f"{CPU}/cpufreq/policy0/scaling_governor"] = errno.EIO
    assert not node.ask("restore")["ok"]
    node.refused.clear()
    assert node.epilog()["ok"]
    assert differences(node, before) == {}


def test_status_tells_of_one_cpu_that_no_longer_holds(node):
    node.apply({"governor": "performance", "thp": "never"})
    node.put(f"{CPU}/cpufreq/policy3/scaling_governor", "powersave")
    said = node.ask("status")
    assert not said["ok"] and "governor no longer holds" in said["reason"]
    assert said["knobs"] == {
        "governor": f"powersave at {CPU}/cpufreq/policy3/scaling_governor",
        "thp": "never",
    }


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"huge_pages": "512"}, "nr_hugepages won't take '512': it reads '100'"),
        ({"energy_preference": "power"}, "won't take 'power': Device or resource busy"),
        ({"sysctl.vm.zone_reclaim_mode": "3"}, "zone_reclaim no longer holds"),
    ],
)
def test_a_half_applied_profile_is_rolled_back(node, settings, reason):
    before = node.snapshot()
    said = node.apply(MANY | settings)
    assert (said["ok"], said["active"]) == (False, "")
    assert reason in said["reason"] and said["reason"].endswith("all was rolled back")
    assert node.writes and node.snapshot() == before


def test_the_epilog_restores_whichever_write_the_tuner_was_killed_at(node):
    before = node.snapshot()
    for survived in itertools.count():

        def kill(name, survived=survived):
            if len(node.writes) == survived:
                raise Killed

        node.writes, node.before_write = [], kill
        try:
            assert node.apply(MANY)["ok"] and node.ask("restore")["ok"]
            break
        except Killed:
            node.before_write = lambda name: None
        assert node.path(ACTIVE).exists()
        assert survived > 8 or not node.ask("status")["ok"]
        assert node.epilog()["ok"]
        assert node.snapshot() == before
    assert survived > 20


def test_every_original_is_synced_before_the_first_change(node, monkeypatch):
    synced, seen = [], []
    monkeypatch.setattr("os.fsync", synced.append)
    node.before_write = lambda name: seen.append((len(synced), json.loads(node.read(SAVED))["originals"]))
    node.apply({"thp": "never", "mtu.eth3": "9000"})
    syncs, originals = seen[0]
    assert syncs >= 2  # The file and its directory.
    assert [["mtu", "eth3", ""], "1500"] in originals
    assert [["file", f"{THP}/enabled", ""], "madvise"] in originals


def test_a_second_profile_does_not_take_the_first_for_the_original(node):
    before = node.snapshot()
    node.apply({"thp": "never", "turbo": "off"})
    node.jobs = [OWN_JOB.replace("41", "42")]
    assert node.apply({"thp": "always"})["ok"]
    assert differences(node, before) == {f"{THP}/enabled": "[always] madvise never"}
    assert node.epilog("42")["ok"]
    assert node.snapshot() == before


def test_the_epilog_does_nothing_without_saved_state(node):
    assert node.epilog()["ok"]
    assert node.commands == node.writes == []


def test_other_jobs_and_other_users_leave_a_profile_alone_but_root_need_not(node):
    node.apply({"thp": "never"})
    tuned = node.snapshot()
    assert node.epilog("7")["ok"] and node.ask("restore", uid=UID + 1)["active"] == "own"
    assert not node.ask("apply", "own", uid=UID + 1)["ok"]
    assert node.snapshot() == tuned
    assert node.ask("reset", uid=UID + 1)["active"] == ""


def test_a_failure_to_restore_restores_the_rest_drains_and_can_be_retried(node):
    before = node.snapshot()
    node.apply({"thp": "never", "mtu.eth3": "9000"})
    node.refused[f"{NET}/eth3/mtu"] = errno.EIO
    assert not node.epilog()["ok"]
    assert differences(node, before) == {f"{NET}/eth3/mtu": "9000"}
    assert node.commands[-1] == (
        "scontrol update NodeName=n1 State=DRAIN "
        "Reason=shakedown-tune: restoring failed: mtu eth3 won't go back to '1500': Input/output error"
    )
    node.refused.clear()
    assert node.ask("reset")["ok"]
    assert node.snapshot() == before


def test_a_damaged_journal_drains_the_node(node):
    node.apply({"thp": "never"})
    node.put(SAVED, "{")
    assert "saved.json can't be read" in node.epilog()["reason"]
    assert "State=DRAIN" in node.commands[-1]


def test_after_a_reboot_only_tuned_is_put_back(node):
    node.apply({"tuned": "hpc-compute", "huge_pages": "64"})
    node.put("/proc/sys/kernel/random/boot_id", "second")
    node.put("/proc/sys/vm/nr_hugepages", 16)  # As this boot's arguments have it.
    assert node.epilog("7") == {"ok": True, "reason": "", "active": "", "knobs": {}}
    assert (node.read("/sys/kept/tuned"), node.read("/proc/sys/vm/nr_hugepages")) == ("balanced", "16")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["apply", "owl"], "did you mean 'own'"),
        (["apply", "/etc/passwd"], "never a path"),
        (["apply", "../own"], "never a path"),
        (["apply", "own\n"], "never a path"),
        (["apply", "thp=always"], "never a path or a value"),
        (["apply", "own", "epilog"], "say `apply NAME`"),
        (["apply"], "say `apply NAME`"),
        ([], "say `apply NAME`"),
    ],
)
def test_only_an_installed_name_is_taken(node, words, reason):
    node.configure(profiles={"own": {"settings": {"thp": "never"}, "optional": []}})
    said = node.ask(*words)
    assert not said["ok"] and reason in said["reason"]
    assert node.commands == node.writes == []


@pytest.mark.parametrize(
    ("jobs", "reason"),
    [
        ([], "no running job"),
        ([OWN_JOB.replace(str(UID), "1001")], "no running job"),
        ([OWN_JOB.replace("RUNNING", "COMPLETING")], "no running job"),
        *(
            ([OWN_JOB.replace("|NO|", f"|{kind}|")], "exclusively")
            for kind in ("OK", "YES", "USER", "MCS", "TOPO")
        ),
        ([OWN_JOB, "40|1001|SUSPENDED|OK|low|(null)|N/A"], "exclusively"),
        (["41|1000|RUNNING"], "not understood"),
    ],
)
def test_the_callers_running_job_must_be_alone_and_exclusive(node, jobs, reason):
    node.jobs = jobs
    assert_refused(node, reason)


@pytest.mark.parametrize(
    ("what", "old", "new", "reason"),
    [
        ("node", "CPUAlloc=4", "CPUAlloc=2", "exclusively"),
        ("partition", "OverSubscribe=NO", "OverSubscribe=FORCE:4", "forces jobs to share"),
        ("partition", "OFF", "GANG,SUSPEND", "may suspend the job"),
        ("config", EPILOG, "(null)", "the controller's configuration doesn't run"),
        ("config", "root(0)", "slurm(64030)", "slurmd doesn't run as root"),
    ],
)
def test_what_slurm_shows_can_forbid_tuning(node, what, old, new, reason):
    node.shown[what] = node.shown[what].replace(old, new)
    assert_refused(node, reason)


def test_specialized_cores_and_a_partition_forced_to_one_job_are_still_exclusive(node):
    node.jobs = [OWN_JOB.replace("N/A", "1")]
    node.shown["node"] = node.shown["node"].replace("CPUAlloc=4", "CPUAlloc=2")
    node.shown["partition"] = "PartitionName=batch OverSubscribe=FORCE:1 PreemptMode=REQUEUE"
    assert node.apply({"thp": "never"})["ok"]


@pytest.mark.parametrize(
    "conf", [f"#Epilog={EPILOG}", f"TaskEpilog={EPILOG}", f"Epilog={EPILOG}\nEpilog=/site"]
)
def test_the_nodes_own_slurm_conf_must_run_the_epilog(node, conf):
    node.put("/etc/slurm/slurm.conf", conf)
    assert_refused(node, "/etc/slurm/slurm.conf doesn't run")


def test_an_epilog_that_cannot_be_run_is_not_in_force(node):
    node.path(EPILOG).chmod(0o644)
    assert_refused(node, "not in force")


def test_the_epilog_may_be_one_of_several_in_an_included_file_of_a_configless_node(node):
    node.shown["config"] = node.shown["config"].replace("Epilog  ", "Epilog[0] = /site\nEpilog[1]")
    node.shown["config"] = node.shown["config"].replace("22.05.8", "25.11.0")
    node.remove("/etc/slurm")
    node.put("/run/slurm/conf/slurm.conf", "Include %c.conf\nEpilog=/site")
    node.put("/run/slurm/conf/c.conf", f'epilog="{EPILOG}" # Ours.')
    assert node.apply({"thp": "never"})["ok"]


def test_the_epilog_may_be_reached_through_the_sites_pattern(node):
    node.shown["config"] = node.shown["config"].replace(EPILOG, "/etc/epilog.d/*")
    node.put("/etc/slurm/slurm.conf", "Epilog=/etc/epilog.d/*")
    node.configure(drop_in="/etc/epilog.d/zz-shakedown")
    assert_refused(node, "not in force")
    node.put("/etc/epilog.d/zz-shakedown", "#!/bin/sh", 0o755)
    assert node.apply({"thp": "never"})["ok"]


@pytest.mark.parametrize(
    ("knob", "reason"),
    [
        ("mtu.eth0", "eth0 carries Slurm"),
        ("coalesce.eth0.rx-usecs", "eth0 carries Slurm"),
        ("sysctl.net.ipv4.conf.eth0.rp_filter", "eth0 carries Slurm"),
        ("sysctl.net.ipv4.conf.all.rp_filter", "name one interface"),
        *((f"mtu.{name}", "carries /home") for name in ("bond0", "eth2", "bond0.7")),
    ],
)
def test_what_carries_slurm_or_storage_is_not_retuned_even_if_optional(node, knob, reason):
    assert_refused(node, reason, {"thp": "never", knob: "9000"}, [knob])


@pytest.mark.parametrize(
    "files",
    [
        {"/sys/class/iscsi_connection/connection1:0/persistent_address": "10.3.0.2"},
        {
            "/sys/class/nvme/nvme1/address": "traddr=10.3.0.2,trsvcid=4420",
            "/sys/class/nvme/nvme1/transport": "tcp",
        },
    ],
)
def test_network_disks_are_storage_too(node, files):
    for name, value in files.items():
        node.put(name, value)
    assert_refused(node, "eth3 carries an", {"mtu.eth3": "9000"})


def test_no_interface_is_retuned_while_slurms_is_unknown(node):
    node.addresses = lambda name: []
    assert_refused(node, "its interface can't be told", {"mtu.eth3": "9000"})


def test_a_parallel_file_system_must_have_its_interfaces_named(node):
    node.put("/proc/mounts", "10.1.0.5@tcp:/scratch /scratch lustre rw,flock 0 0")
    assert_refused(node, "list them in tuning_storage_interfaces", {"mtu.eth3": "9000"})
    node.configure(storage_interfaces=["eth3"])
    assert_refused(node, "eth3 carries network storage", {"mtu.eth3": "9000"})
    node.configure(storage_interfaces=[])
    assert_refused(node, "eth1 carries /scratch", {"mtu.eth1": "9000"})
    assert node.apply({"mtu.eth3": "9000"})["ok"]


@pytest.mark.parametrize("settings", [{"mtu.eth3": "9000"}, {"smt": "off"}])
def test_a_disruptive_knob_needs_leave_or_a_reservation(node, settings):
    node.configure(allow_disruptive=False)
    assert_refused(node, "use a reservation, or set shakedown_allow_disruptive", settings)
    assert "use a reservation" in tuning_profiles.survey(node)["own"]
    node.configure(expects_reservation=True)
    assert tuning_profiles.survey(node) == {"own": ""}
    assert_refused(node, "use a reservation", settings)
    node.jobs = [OWN_JOB.replace("(null)", "maintenance")]
    assert node.apply(settings)["ok"]


def test_smt_is_left_alone_where_it_could_not_be_put_back(node):
    node.put("/proc/mounts", "cgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0")
    assert_refused(node, "cgroup v1", {"smt": "off"})
    node.put(f"{CPU}/smt/control", "forceoff")
    assert_refused(node, "SMT control is forceoff", {"smt": "on"})


@pytest.mark.parametrize(
    ("knob", "value", "reason"),
    [
        ("governor", "schedutil", "the frequency driver offers only performance, powersave"),
        ("sysctl.vm.unheard_of", "1", "there is no /proc/sys/vm/unheard_of"),
        ("turbo", "off", f"{CPU}/intel_pstate/no_turbo is read-only"),
        ("mtu.ib0", "4092", "there is no interface ib0"),
        (
            "coalesce.eth3.rx-frames",
            "1",
            "coalesce eth3 rx-frames can't be read: the driver of eth3 has no rx-frames",
        ),
        ("irq_affinity", "3-4", "CPU 4 is not online"),
        ("tuned", "other", "tuned has no profile other"),
        ("cstate_limit_us", "200", "no idle state takes over 200 us to leave"),
    ],
)
def test_a_knob_that_the_node_lacks_stops_the_profile_unless_optional_and_then_is_told(
    node, knob, value, reason
):
    node.path(f"{CPU}/intel_pstate/no_turbo").chmod(0o444)
    assert_refused(node, f"{knob} can't be set: {reason}", {"thp": "never", knob: value})
    assert reason in tuning_profiles.survey(node)["own"]
    assert_refused(node, "the node has none of its settings", {knob: value}, [knob])
    said = node.apply({"thp": "never", knob: value}, [knob])
    assert said["ok"] and said["knobs"] == {"thp": "never", knob: f"absent ({reason})"}
