name: mdtest
summary: The site's mdtest, on empty files in a directory for each rank
kind: micro
runs_in: host
site_program: mdtest
command: mdtest -F -u -C -T -r -n {files} -N {ranks_per_node} -d {directory}/mdtest
parameters: {files_per_node: 20000}
computed:
  files: ceil(files_per_node / ranks_per_node)
storage: shared
traffic: false
sizes:
  smoke: {seconds: 5, parameters: {files_per_node: 200}}
  quick: {seconds: 60}
  study: {seconds: 600, parameters: {files_per_node: 200000}}
parser: mdtest
metrics:
  file_creation: {unit: ops/s, better: higher}
  file_stat: {unit: ops/s, better: higher}
  file_removal: {unit: ops/s, better: higher}
primary: [file_creation, file_removal]
