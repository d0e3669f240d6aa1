summary: Slingshot through libfabric
transport: ofi
kind: slingshot
provider: cxi
