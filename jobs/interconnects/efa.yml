summary: Elastic Fabric Adapter through libfabric
transport: ofi
kind: efa
provider: efa
