"""What is bound into the container for a host's MPI, and the glibc that it needs."""

from pathlib import Path

from shakedown.node.probe.libraries import Closure, glibc_needed, mounts


def library(path, *versions):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x7fELF\0" + "\0".join(versions).encode() + b"\0")
    return path


def test_the_newest_glibc_is_found_by_number_with_the_file_that_needs_it(tmp_path):
    files = [
        library(tmp_path / "libmpi.so.40", "GLIBC_2.2.5", "GLIBC_2.9"),
        library(tmp_path / "libucs.so.0", "GLIBC_2.17", "GLIBC_2.34", "GLIBC_2.4"),
        library(tmp_path / "libcxx.so", "GLIBCXX_3.4.30", "GLIBC_PRIVATE", "needs GLIBC_2.99"),
        tmp_path / "gone.so",
    ]
    assert glibc_needed(files) == ("2.34", "libucs.so.0")
    assert glibc_needed(files[:1]) == ("2.9", "libmpi.so.40")


def test_prefixes_are_bound_in_place_once_and_read_only(tmp_path):
    mpi, ucx = library(tmp_path / "mpi/lib/libmpi.so.40"), library(tmp_path / "ucx/lib64/libucp.so.0")
    plugins = library(ucx.parent / "ucx/libuct_ib.so").parent
    closure = Closure({mpi.name: mpi, ucx.name: ucx}, {"ucx": plugins})
    binds, search, links = mounts(closure, [mpi.parent, Path("/etc"), tmp_path / "absent"])
    assert binds == [f"{tmp_path}/{name}:{tmp_path}/{name}:ro" for name in ("mpi", "ucx")]
    assert (search, links) == ([str(mpi.parent), str(ucx.parent)], {})


def test_a_view_of_links_brings_the_prefix_that_they_point_to(tmp_path):
    real, link = library(tmp_path / "store/lib/libmpi.so.40.30"), tmp_path / "view/lib/libmpi.so.40"
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    binds, _, _ = mounts(Closure({link.name: link}), [])
    assert [bind.partition(":")[0] for bind in binds] == [f"{tmp_path}/store", f"{tmp_path}/view"]


def test_rhel_system_libraries_are_bound_aside_so_that_the_images_glibc_stays():
    path = Path("/usr/lib64/openmpi/lib/libmpi.so.40")
    binds, search, links = mounts(Closure({path.name: path}), [])
    assert (binds, search) == (["/usr/lib64:/.host/usr/lib64:ro"], [])
    assert links == {"libmpi.so.40": f"/.host{path.resolve()}"}
