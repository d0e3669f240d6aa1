"""A deployed image's licences, looked for inside it, since with a mounted SIF only Shakedown's part is unpacked."""

from bench.cluster import shell

_MISSING = """
while read -r name _ file; do echo "$name" $(test -f "$file" || echo lacks); done < /opt/shakedown/packages.tsv
"""


def assert_has_licences(site):
    (image,), container = site["images"].values(), site["container"]
    run = [
        container["program"],
        "exec",
        *container["options"],
        image["path" if container["mode"] == "sif" else "unpacked"],
    ]
    listed = shell(
        "env", f"PATH={container['env']['PATH']}:/usr/bin", *run, "sh", "-c", _MISSING, node="n1"
    ).splitlines()
    assert {"openmpi-bin", "libucx0", "hpcc", "libc6"} <= set(listed)
    assert [line for line in listed if line.endswith(" lacks")] == []
