"""Keep a loopback address from a service on another host, where it would name that host."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
from urllib.parse import urlsplit

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: monitoring_reach
short_description: Fail if a service on another host is to be given an address that means this one only here
options:
  service: {description: The service's URL. With none it is taken to be on this host., type: str}
  targets: {description: What it will be told to connect to as URLs or HOST:PORT., type: list, elements: str}
  cure: {description: What to do about it., type: str}
"""


def host_of(target: str) -> str:
    return urlsplit(target if "//" in target else f"//{target}").hostname or ""


def means_here(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.partition(".")[0] == "localhost"
    return address.is_loopback or address.is_unspecified


def is_this_host(host: str) -> bool:
    """Only a host's own addresses can be bound. Nothing is sent."""
    with contextlib.suppress(OSError):
        for family, kind, _, _, address in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM):
            with contextlib.suppress(OSError), socket.socket(family, kind) as trial:
                trial.bind(address)
                return True
    return False


def main() -> None:
    text = {"type": "str", "default": ""}
    module = AnsibleModule(
        {"service": text, "targets": {"type": "list", "elements": "str", "default": []}, "cure": text},
        supports_check_mode=True,
    )
    service, cure = module.params["service"], module.params["cure"]
    try:
        local = [target for target in module.params["targets"] if means_here(host_of(target))]
        if service and local and not is_this_host(host_of(service)):
            module.fail_json(
                msg=f"{service} is on another host, so it can't reach this one as {local[0]}. {cure} "
                "If it does run here, behind a proxy, set monitoring_site_checks to false."
            )
    except ValueError as error:
        module.fail_json(msg=f"{service} or an address for it is malformed ({error}). {cure}")
    module.exit_json(changed=False)


if __name__ == "__main__":
    main()
