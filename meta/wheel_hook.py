"""Put galaxy.yml into the wheel's collection, so that Ansible knows its version.

Hatch's `sources` moves only directories. Its `force-include` would also act on an editable install, and leave a
collection with no playbooks in site-packages.
"""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CollectionMetadata(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if version != "editable":
            build_data["force_include"]["galaxy.yml"] = "ansible_collections/hpc/shakedown/galaxy.yml"
