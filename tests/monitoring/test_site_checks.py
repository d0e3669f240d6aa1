"""The modules that keep Shakedown from harming a site's services. test_joining.py has them in their roles."""

import os
import tempfile
from pathlib import Path

import pytest
from monitoring_roles import run_module, snapshot

# Reserved for documentation. It is only compared with this host's addresses; nothing is sent to it.
ELSEWHERE = "http://192.0.2.1:3000"
OTHER = "4321:4321"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def public():
    """pytest's own directories are closed to other users."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


def claim(path, **more):
    return {"path": str(path), "mark": "^ours", "variable": "a_dir", **more}


def test_a_claim_makes_what_is_missing_and_changes_no_mode(tmp_path):
    (theirs := tmp_path / "theirs").mkdir(0o750)
    (theirs / "a").write_text("ours")
    before = os.umask(0o077)
    try:
        directories = [str(theirs), str(theirs / "new/inner")]
        assert run_module("monitoring_claim", files=[claim(theirs / "a")], directories=directories)["changed"]
    finally:
        os.umask(before)
    modes = [path.stat().st_mode & 0o777 for path in (theirs, theirs / "new", theirs / "new/inner")]
    assert modes == [0o750, 0o755, 0o755]


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir, lambda path: path.symlink_to("absent")])
def test_whatever_lacks_the_mark_is_the_sites(tmp_path, make):
    make(tmp_path / "a")
    said = run_module("monitoring_claim", files=[claim(tmp_path / "a")], directories=[f"{tmp_path}/new"])[
        "msg"
    ]
    assert f"{tmp_path}/a is not a file that Shakedown wrote" in said and "Set a_dir" in said
    assert os.listdir(tmp_path) == ["a"]


def test_a_relative_directory_is_refused():
    """As grafana.grafana's grafana_dashboards_dir is."""
    assert (
        "a_dir is not an absolute path"
        in run_module("monitoring_claim", files=[claim("dashboards/a")])["msg"]
    )


def test_removal_takes_only_our_files_and_the_directories_that_they_leave_empty(tmp_path):
    for name, text in {"mixed/a": "ours", "mixed/b": "theirs", "mixed/c": "ours", "own/d": "ours"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    files = [claim(tmp_path / name) for name in ("mixed/a", "mixed/b", "own/d", "own/absent")]
    files.append(claim(tmp_path / "mixed/c", beside=f"{tmp_path}/mixed/b"))
    directories = [f"{tmp_path}/mixed", f"{tmp_path}/own"]
    run_module("monitoring_claim", state="absent", files=files, directories=directories)
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")} == {
        "mixed",
        "mixed/b",
        "mixed/c",
    }


def data_dir(directory):
    options = {"holds": ["wal"], "config": f"{directory}/config", "variable": "a_dir"}
    return run_module("monitoring_data_dir", path=f"{directory}/data", **options)


def test_data_is_ours_only_if_we_began_it_or_an_earlier_deployment_did(tmp_path):
    new = tmp_path / "new"
    assert data_dir(new)["changed"]
    (new / "data/wal").mkdir()
    assert data_dir(new)["changed"] is False

    ((old := tmp_path / "old") / "data/wal").mkdir(parents=True)
    before = snapshot(old)
    assert f"touch {old}/data/.shakedown" in data_dir(old)["msg"]
    assert snapshot(old) == before
    (old / "config").touch()
    assert data_dir(old)["changed"]


@as_root
def test_another_users_data_is_never_ours(tmp_path):
    (tmp_path / "data/wal").mkdir(parents=True)
    (tmp_path / "config").touch()
    os.chown(tmp_path / "data/wal", 4321, 4321)
    assert "not known to have written" in data_dir(tmp_path)["msg"]


def reader(user, *paths, **more):
    return run_module("monitoring_reader", user=user, variable="a_user", paths=list(map(str, paths)), **more)


def test_a_closed_directory_on_the_way_is_named(public):
    (inner := public / "home/boards").mkdir(parents=True)
    inner.chmod(0o755)
    inner.parent.chmod(0o711)
    (public / "link").symlink_to(inner)
    assert "msg" not in reader(OTHER, inner)
    inner.parent.chmod(0o750)
    for path in (inner, public / "link"):
        assert f"{inner.parent} has the mode 0750" in reader(OTHER, path)["msg"]
    assert "msg" not in reader(f"4321:{inner.parent.stat().st_gid}", inner)


def test_an_unknown_user_is_trusted_only_with_the_way_to_its_own_directory(tmp_path):
    for name, mode in {"provisioning": 0o750, "open": 0o755, "closed": 0o750}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(mode)
    theirs = {"reaches": f"{tmp_path}/provisioning", "secret": f"{tmp_path}/provisioning/a"}
    found = reader("no-such-user", tmp_path / "provisioning", tmp_path / "open", **theirs)
    assert (found["is_known"], found["can_share"], found["mode"]) == (False, False, "0600")
    assert "closed has the mode 0750" in reader("no-such-user", tmp_path / "closed", **theirs)["msg"]


def test_a_secret_goes_to_the_services_group_only_if_we_may_give_it(public):
    def shared(user):
        found = reader(user, secret=f"{public}/a")
        return found["can_share"], found["mode"], found["group"]

    assert shared(f"{os.geteuid()}:4321") == (True, "0600", "")
    assert shared(f"4321:{os.getegid()}") == (True, "0640", str(os.getegid()))
    assert shared(OTHER) == ((True, "0640", "4321") if os.geteuid() == 0 else (False, "0600", ""))
    assert not os.listdir(public)


@pytest.mark.parametrize(
    ("service", "target", "is_refused"),
    [
        (ELSEWHERE, "http://127.0.0.1:9090", True),
        (ELSEWHERE, "localhost:9464", True),
        (ELSEWHERE, "[::1]:9100", True),
        (ELSEWHERE, "https://0.0.0.0:9090", True),
        (ELSEWHERE, "head:9464", False),
        ("http://127.0.0.1:3000", "http://127.0.0.1:9090", False),
    ],
)
def test_only_a_service_on_this_host_is_given_a_loopback_address(service, target, is_refused):
    found = run_module("monitoring_reach", service=service, targets=["192.0.2.2:1", target], cure="Set it.")
    assert found.get("failed", False) == is_refused
    assert not is_refused or f"as {target}. Set it." in found["msg"]
