import os
import sys
from pathlib import Path

import click

from shakedown.core import terminal
from shakedown.core.errors import InputError, suggest


def become_root() -> None:
    """Start this command again under sudo, with the proxy settings that its downloads need."""
    if os.geteuid() != 0:
        kept = "http_proxy,https_proxy,no_proxy,SSL_CERT_FILE,SHAKEDOWN_APT_MIRROR"
        try:
            os.execvp("sudo", ["sudo", f"--preserve-env={kept}", *sys.orig_argv])
        except FileNotFoundError:
            raise InputError("the lab needs root, and there is no sudo here; run this as root") from None


def give_to_caller(path: Path) -> None:
    """What was made under sudo belongs to whoever typed the command."""
    if "SUDO_UID" in os.environ and path.exists():
        for each in (path, *path.rglob("*")):
            os.lchown(each, int(os.environ["SUDO_UID"]), int(os.environ["SUDO_GID"]))


nodes_option = click.option(
    "--nodes", type=click.IntRange(2, 64), default=2, show_default=True, help="Compute nodes."
)


vm_option = click.option(
    "--vm",
    is_flag=True,
    help="Virtual machines, with RDMA, SMT, NUMA and systemd. Their timings mean nothing.",
)


def refuse_with_vm(*names: str) -> None:
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
            raise InputError(
                f"--{name} can't go with --vm, whose two nodes are always the same; leave it out"
            )


@click.group("lab")
def lab_command() -> None:
    """A real Slurm cluster on this machine, to try things on (needs root or sudo).

    \b
    shakedown lab up --nodes 4
    shakedown lab shell -- sinfo
    shakedown lab down
    """


@lab_command.command()
@vm_option
@nodes_option
@click.option("--cores", type=click.IntRange(1), default=1, show_default=True, help="Cores per node.")
@click.option("--release", type=click.Choice(["bookworm", "trixie"]), default="bookworm", show_default=True)
def up(vm: bool, nodes: int, cores: int, release: str) -> None:
    """Start a head and compute nodes, unless they are up.

    \b
    shakedown lab up --nodes 4 --release trixie
    shakedown lab up --vm
    """
    from shakedown.lab import layout, namespaces
    from shakedown.lab.vm import guests

    if vm:
        refuse_with_vm("nodes", "cores", "release")
    become_root()
    if vm:
        guests.up(terminal.say)
    else:
        namespaces.up(nodes, cores, release, terminal.say)
    terminal.say(
        f"The lab is up: a head and {nodes} nodes, which share {'their /home' if vm else layout.SHARED}"
    )


@lab_command.command(context_settings={"allow_interspersed_args": False})
@click.option("--node", default="head", show_default=True)
@click.option("--root", is_flag=True, help="As root, and not as the ordinary user.")
@click.argument("command", nargs=-1)
def shell(node: str, root: bool, command: tuple[str, ...]) -> None:
    """Log in to a node, or run COMMAND there.

    \b
    shakedown lab shell
    shakedown lab shell --node n1 --root -- ip link
    """
    from shakedown.lab import control, layout

    become_root()
    names = ["head", *control.compute_nodes()]
    if node not in names:
        raise InputError(f"the lab has no node '{node}'; {suggest(node, names)}")
    os.execvp("ssh", control.ssh_command(node, command, "root" if root else layout.USER, os.isatty(0)))


@lab_command.command()
@click.argument("path")
def fetch(path: str) -> None:
    """Copy PATH from the head into the current directory, since the host can't see a virtual machine's files.

    \b
    shakedown lab fetch /home/bench/shakedown/campaigns/demo-vm-1a2b3c4d
    """
    from shakedown.lab import control

    become_root()
    control.running()
    copy = Path(Path(path).name)
    if copy.exists():
        raise InputError(f"{copy}: is here already; move it away, or run this in another directory")
    give_to_caller(control.fetch(path, Path()))
    terminal.say(f"Copied to {copy}")


@lab_command.command()
@click.argument("kind", type=click.Choice(["throttle", "delay", "loss", "hog", "down", "imbalance"]))
@click.option("--node", default="n2", show_default=True)
@click.option(
    "--amount", type=float, help="Mbit/s, ms, % of packets, processes per CPU, or multiple of the work."
)
@click.argument("command", nargs=-1)
def fault(kind: str, node: str, amount: float | None, command: tuple[str, ...]) -> None:
    """Plant a fault while COMMAND runs on the head, or else until Ctrl-C.

    throttle, delay and loss affect the network `unshaped`.

    \b
    shakedown lab fault throttle --amount 500
    shakedown lab fault hog --node n1 -- sbatch --wait CAMPAIGN/b00001-2n.sbatch
    """
    from shakedown.lab import faults

    become_root()
    sys.exit(faults.hold(kind, node, amount, command, terminal.say))


@lab_command.command()
def down() -> None:
    """Stop the lab. Results stay in its shared directory.

    \b
    shakedown lab down
    """
    from shakedown.lab import control

    become_root()
    terminal.say("The lab is down." if control.down() else "No lab was up.")
