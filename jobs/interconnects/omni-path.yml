summary: Omni-Path through libfabric
transport: ofi
kind: omni-path
provider: psm2
