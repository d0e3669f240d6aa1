"""An MPI installation, as a compute node has it."""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from shakedown.core import modules
from shakedown.core.errors import InputError
from shakedown.core.model.levels import Via
from shakedown.core.model.settings import MpiSettingsDict
from shakedown.core.model.site import CRAY, MRAIL, MpiFamily, MpiInstallation
from shakedown.core.proofs.ranks import identify_mpi
from shakedown.node.probe import libraries
from shakedown.node.probe.survey import MpiSurvey

TITLES = {"openmpi": "Open MPI", "mpich": "MPICH", "intel": "Intel MPI"}
_RHEL_PREFIXES = ("/usr/lib64/openmpi", "/usr/lib64/mpich")
_CRAY_ABI = "lib-abi-mpich"  # Cray MPICH has libmpi.so.12 only here, under its own names elsewhere.
_LIBRARY_DIRECTORIES = (_CRAY_ABI, "lib/release", "lib", "lib64")
# Debian renames MPICH's libraries, so programs built there ask for these names.
_DEBIAN_NAMES = {"libmpich.so.12": "libmpi.so.12", "libmpichfort.so.12": "libmpifort.so.12"}
_ASK = """
import ctypes, sys
function = getattr(ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL), sys.argv[2])
text = ctypes.create_string_buffer(16384)
if sys.argv[2].startswith("MPI"):
    function(text, ctypes.byref(ctypes.c_int()))
else:
    function.restype = ctypes.c_char_p
    text.value = function()
sys.stdout.buffer.write(text.value)
"""


def _output(command: Sequence[object], env: Mapping[str, str]) -> str:
    try:
        done = subprocess.run(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=env,
            timeout=60,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")


def _ask(library: Path | None, function: str, env: Mapping[str, str]) -> str:
    """A library's own word on its version. In a process of its own, since two MPIs can't share one."""
    return _output([sys.executable, "-I", "-c", _ASK, library, function], env) if library else ""


def _number(text: str) -> str:
    match = re.search(r"\d+(\.\d+)+", text)
    return match[0] if match else ""


def openmpi_transports(ompi_info: str) -> list[Via]:
    components = set(re.findall(r"MCA (\w+): (\w+)", ompi_info))
    ways: dict[Via, tuple[str, str]] = {
        "ucx": ("pml", "ucx"),
        "native": ("pml", "ob1"),
        "ofi": ("mtl", "ofi"),
    }
    return [way for way, component in ways.items() if component in components]


def mpich_device(version_text: str) -> str:
    """From MPI_Get_library_version. Cray MPICH names none: from version 8 on it is built on libfabric."""
    if cray := re.search(r"CRAY MPICH version (\d+)", version_text):
        return CRAY if int(cray[1]) >= 8 else ""
    device = re.search(r"Device\s*:\s*(\S+)", version_text)
    # MVAPICH2's own device is the default of its builds, and some print only how they were configured.
    configured = re.search(r"--with-device=([\w:]+)", version_text)
    return next(
        (match[1] for match in (device, configured) if match), MRAIL if "MVAPICH2" in version_text else ""
    )


def mpich_transports(version_text: str) -> list[Via]:
    device = mpich_device(version_text)
    return ["ucx" if "ucx" in device else "ofi" if "ofi" in device or device == CRAY else "native"]


def _title(family: MpiFamily, version: str, version_text: str) -> str:
    brand = re.search("CRAY MPICH|MVAPICH2?", version_text.partition("\n")[0])
    return f"{brand[0].replace('CRAY', 'Cray') if brand else TITLES[family]} {version}"


def ucx_transports(ucx_info: str) -> list[str]:
    """From `ucx_info -d`."""
    return sorted(set(re.findall(r"^#\s+Transport: (\w+)", ucx_info, re.MULTILINE)))


def _usual_prefix(shell: Mapping[str, str]) -> str:
    """That of the MPI which a node has with no module loaded; none for one among the system's own files."""
    mpirun = shutil.which("mpirun", path=shell.get("PATH"))
    if not mpirun:
        return next(filter(os.path.isdir, _RHEL_PREFIXES), "")
    prefix = str(Path(mpirun).resolve().parents[1])
    return "" if prefix in ("/", "/usr") else prefix


def _environment(wanted: MpiSettingsDict, shell: Mapping[str, str]) -> dict[str, str]:
    """What must be set for this MPI. Search paths hold only its own directories."""
    added = modules.load(wanted["modules"])
    prefix = wanted["prefix"] or ("" if added or wanted["mpirun"] else _usual_prefix(shell))
    found = [f"{prefix}/{name}" for name in _LIBRARY_DIRECTORIES] if prefix else []
    if "CRAY_MPICH_DIR" in added:  # Cray's modules leave the loader's own path alone.
        found += [f"{added['CRAY_MPICH_DIR']}/{_CRAY_ABI}", *added.get("CRAY_LD_LIBRARY_PATH", "").split(":")]
    if prefix:
        added["PATH"] = ":".join(filter(None, [f"{prefix}/bin", added.get("PATH")]))
    if found := [*filter(os.path.isdir, found)]:
        added["LD_LIBRARY_PATH"] = ":".join(filter(None, [*found, added.get("LD_LIBRARY_PATH")]))
    return added


def _find_library(mpirun: str, added: Mapping[str, str], env: Mapping[str, str]) -> Path | None:
    directories = [path for path in added.get("LD_LIBRARY_PATH", "").split(":") if path]
    names = ["libmpi.so.40", "libmpi.so.12", "libmpich.so.12"]
    if mpirun:
        prefix = glob.escape(str(Path(mpirun).resolve().parents[1]))
        directories += [
            path
            for pattern in (*_LIBRARY_DIRECTORIES, "lib/*-linux-gnu")
            for path in glob.glob(f"{prefix}/{pattern}")
        ]
        if not re.search("Open ?(MPI|RTE)", _output([mpirun, "--version"], env)):
            names.pop(0)
    candidates = (Path(directory, name) for directory in directories for name in names)
    return next((path for path in candidates if path.exists()), None)


def _opened_by_name(name: str, env: Mapping[str, str]) -> list[Path]:
    places = [*env["LD_LIBRARY_PATH"].split(":"), "/usr/lib64", *glob.glob("/usr/lib/*-linux-gnu")]
    return [Path(place, name) for place in places if place and Path(place, name).exists()][:1]


def _openmpi_directories(info: Path, env: Mapping[str, str]) -> tuple[Path | None, list[Path]]:
    paths = dict(
        re.findall(r"^path:(\w+):(.*)$", _output([info, "--path", "all", "--parsable"], env), re.MULTILINE)
    )
    kept = [Path(paths[name]) for name in ("pkglibdir", "pkgdatadir", "sysconfdir") if name in paths]
    return Path(paths["pkglibdir"]) if "pkglibdir" in paths else None, kept


def describe(name: str, wanted: MpiSettingsDict) -> MpiSurvey:
    """`wanted` is its entry in the inventory."""
    shell = modules.unloaded_environment()
    added = _environment(wanted, shell)
    # Runs get no library path but the MPI's own, so neither does this.
    env = shell | modules.over(added, shell) | {"LD_LIBRARY_PATH": added.get("LD_LIBRARY_PATH", "")}
    # A module's or a prefix's MPI must not be mistaken for the system's, if it has no mpirun of its own.
    mpirun = shutil.which(wanted["mpirun"] or "mpirun", path=added.get("PATH") or env.get("PATH")) or ""
    library = _find_library(mpirun, added, env)
    told = _ask(library, "MPI_Get_library_version", env)
    identity = identify_mpi(told)
    if not library or not identity:
        found = (
            f"{library} can't be loaded, or is of no known family" if library else "no MPI library was found"
        )
        raise InputError(
            f"shakedown_mpi.{name}: on {os.uname().nodename}, {found}. Give the `modules` or `prefix` of "
            "Open MPI 4 or later, or of an MPI with the MPICH ABI"
        )
    family, version = identity
    components, directories = None, [Path(added["I_MPI_ROOT"])] if "I_MPI_ROOT" in added else []
    if family == "openmpi":
        info = (
            Path(mpirun).resolve().with_name("ompi_info") if mpirun else library.parents[1] / "bin/ompi_info"
        )
        transports = openmpi_transports(_output([info], env))
        components, directories = _openmpi_directories(info, env)
        siblings = list(library.parent.glob("libmpi_*.so.40"))
    else:
        transports = ["ofi"] if family == "intel" else mpich_transports(told)
        siblings = [*library.parent.glob("libmpi*fort.so.12"), *library.parents[1].glob("libmpifort.so.12")]
    if family == "intel":  # It opens libfabric by name, and that opens Intel's providers.
        siblings += _opened_by_name("libfabric.so.1", env)
        components = Path(env["FI_PROVIDER_PATH"].split(":")[0]) if env.get("FI_PROVIDER_PATH") else None
    siblings += _opened_by_name("libsharp_coll.so", env)  # By hcoll.
    closure = libraries.gather([library, *siblings], components, env)
    searched = [Path(path) for path in env["LD_LIBRARY_PATH"].split(":") if path]
    binds, search, links = libraries.mounts(closure, directories, searched)
    ucp = closure.find("libucp.so")
    ucx_info = shutil.which("ucx_info", path=f"{ucp.parents[1] if ucp else ''}/bin:{env['PATH']}")
    needed, needed_by = libraries.glibc_needed(closure.libraries.values())
    installation: MpiInstallation = {
        "family": family,
        "version": version,
        "title": _title(family, version, told),
        "library": str(library),
        "mpirun": mpirun,
        "packaged": libraries.is_system(library),
        "device": mpich_device(told) if family == "mpich" else "",
        "transports": transports,
        "ucx": _number(_ask(ucp, "ucp_get_version_string", env)),
        "ucx_transports": ucx_transports(_output([ucx_info, "-d"], env)) if ucp and ucx_info else [],
        "pmix": _number(_ask(closure.find("libpmix.so"), "PMIx_Get_version", env)),
        "glibc_needed": needed,
        "glibc_needed_by": needed_by,
        "env": added,
        "binds": binds,
        "library_path": list(dict.fromkeys([*map(str, searched), *search])),
    }
    renames = {
        new: str(closure.libraries[old]) for new, old in _DEBIAN_NAMES.items() if old in closure.libraries
    }
    return {"installation": installation, "links": links, "renames": renames}
