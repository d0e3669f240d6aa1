"""A /proc and /sys tree of a node with InfiniBand, RAPL, cpufreq and sensors, which test machines lack."""

from pathlib import Path

PORT = "sys/class/infiniband/mlx5_0/ports/1"
RAPL = "sys/class/powercap/intel-rapl:0"
CPU = "sys/devices/system/cpu"
RAPL_RANGE = 262143328850
PORT_COUNTERS = (
    *("port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets", "port_xmit_wait"),
    *("port_xmit_discards", "port_rcv_errors", "symbol_error", "link_downed", "link_error_recovery"),
    "local_link_integrity_errors",
)


class NodeTree:
    def __init__(self, root):
        self.root = Path(root)
        self.cpus({0: 0, 1: 0})
        self.netdevs(eth0=0)
        self.port("mlx5_0")
        self.zone("intel-rapl:0", "package-0")
        for cpu in (0, 1):  # Two threads of one core.
            self.write(f"{CPU}/cpu{cpu}/topology", physical_package_id=0, core_id=0)
            self.write(f"{CPU}/cpu{cpu}/thermal_throttle", core_throttle_count=0, package_throttle_count=0)
            self.write(
                f"{CPU}/cpu{cpu}/cpufreq",
                scaling_cur_freq=2400000,
                scaling_governor="performance",
                scaling_available_governors="performance powersave",
                scaling_driver="intel_pstate",
                scaling_setspeed="<unsupported>",
                related_cpus=cpu,
            )
        self.write(CPU, offline="", online="0-1")
        self.write("sys/devices/platform/coretemp.0/hwmon/hwmon0", name="coretemp", temp1_input=61000)
        self.link("sys/devices/platform/coretemp.0/hwmon/hwmon0/device", "sys/devices/platform/coretemp.0")
        self.link("sys/class/hwmon/hwmon0", "sys/devices/platform/coretemp.0/hwmon/hwmon0")
        some = "avg10=0.00 avg60=0.00 avg300=0.00 total=0"
        self.write("proc/pressure", **dict.fromkeys(("cpu", "memory", "io"), f"some {some}\nfull {some}"))
        self.write("proc", vmstat="pgfault 0\npgmajfault 0\nnuma_miss 0\nthp_fault_alloc 0")
        self.write("proc", meminfo="MemTotal: 4000 kB\nMemAvailable: 3000 kB\nAnonHugePages: 0 kB")
        self.write("proc/net", snmp="Tcp: MaxConn RetransSegs\nTcp: -1 0", snmp6="Ip6InReceives 0")
        self.write("proc/net", netstat="TcpExt: ListenDrops\nTcpExt: 0")

    def write(self, directory, **files):
        (self.root / directory).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            partial = self.root / ".partial"
            partial.write_text(f"{value}\n")
            partial.replace(self.root / directory / name)

    def link(self, name, target):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(self.root / target)

    def cpus(self, user_ticks, idle_ticks=0):
        rows = [f"cpu{cpu} {user} 0 0 {idle_ticks} 0 0 0 0 0 0" for cpu, user in user_ticks.items()]
        whole = f"cpu  {sum(user_ticks.values())} 0 0 {idle_ticks * len(rows)} 0 0 0 0 0 0"
        self.write("proc", stat="\n".join([whole, *rows, f"intr {idle_ticks} 0", f"ctxt {idle_ticks}"]))

    def netdevs(self, **sent):
        """Each has received half as many bytes, unless it is given a pair."""
        pairs = {name: n if isinstance(n, tuple) else (n, n // 2) for name, n in sent.items()}
        header = [
            "Inter-|   Receive |  Transmit",
            " face |bytes packets errs drop fifo frame compressed multicast"
            "|bytes packets errs drop fifo colls carrier compressed",
        ]
        rows = [f"{name:>6}: {rx} 0 0 0 0 0 0 0 {tx} 0 0 0 0 0 0 0" for name, (tx, rx) in pairs.items()]
        self.write("proc/net", dev="\n".join(header + rows))

    def port(self, adapter, link_layer="InfiniBand"):
        directory = f"sys/class/infiniband/{adapter}"
        self.write(directory, board_id="MT_1", fw_ver="20.31.1014", hca_type="MT4123", node_type="1: CA")
        states = {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "rate": "100 Gb/sec (4X EDR)"}
        self.write(f"{directory}/ports/1", link_layer=link_layer, **states)
        self.write(f"{directory}/ports/1/counters", **dict.fromkeys(PORT_COUNTERS, 0))
        self.write(f"{directory}/ports/1/hw_counters")

    def efa(self, adapter, sent=0, received=0):
        """Its driver has no counters/, and its port no link layer."""
        directory = f"sys/class/infiniband/{adapter}"
        self.write(directory, node_type="7: unspecified")
        self.write(
            f"{directory}/ports/1", link_layer="Unknown", state="4: ACTIVE", rate="100 Gb/sec (4X EDR)"
        )
        self.write(f"{directory}/ports/1/hw_counters", tx_bytes=sent, rx_bytes=received, rx_drops=0)

    def cassini(self, adapter, sent=0, received=0):
        """Slingshot's. Each count has the time at which it was read."""
        counts = {"hni_sts_tx_ok_octets": sent, "hni_sts_rx_ok_octets": received}
        self.write(
            f"sys/class/cxi/{adapter}/device/telemetry", **{k: f"{n}@1700000000.5" for k, n in counts.items()}
        )

    def zone(self, directory, name):
        self.write(f"sys/class/powercap/{directory}", name=name, energy_uj=0, max_energy_range_uj=RAPL_RANGE)
