# It runs on each file system that the inventory names. What needs a shared one is left out on a node's own.
name: storage
question: What do the file systems give, in bandwidth and in metadata?
workloads:
  - {name: storage-stream, factors: {filesystem: all}}
  - {name: storage-shared, factors: {filesystem: all shared}}
  - {name: storage-shared, as: storage-shared-mpiio, parameters: {api: collective}, factors: {filesystem: all shared}}
  - {name: storage-records, factors: {filesystem: all shared}}
  - {name: storage-metadata, factors: {filesystem: all}}
  - {name: storage-metadata, as: storage-one-directory, parameters: {directories: shared}, factors: {filesystem: all}}
factors:
  nodes: [up to 8]
size: quick
repeats: 3
