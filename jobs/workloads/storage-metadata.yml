name: storage-metadata
summary: Creating, stating and deleting empty files
kind: micro
command: storage --mode metadata --directories {directories} --files {files} --seconds {seconds}
parameters:
  directories: private # One for each rank; or shared, for one that holds all the files.
  files_per_node: 20000 # The most that are created.
  seconds: 10 # The limit of the creating, and of the stating. All are deleted, however long that takes.
computed:
  files: ceil(files_per_node / ranks_per_node)
storage: any
traffic: false
sizes:
  smoke: {seconds: 3, parameters: {files_per_node: 200, seconds: 1}}
  quick: {seconds: 30}
  study: {seconds: 180, parameters: {files_per_node: 200000, seconds: 60}}
parser: shakedown
metrics:
  create_rate: {unit: ops/s, better: higher}
  stat_rate: {unit: ops/s, better: higher}
  delete_rate: {unit: ops/s, better: higher}
primary: [create_rate, delete_rate]
