name: namd
summary: The site's NAMD, as built for MPI, on your own case
runs_in: host
site_program: namd3
command: namd3 {configuration}
parameters:
  case: "" # The full path of a directory with the configuration and its files.
  configuration: run.namd
prepare: [sh, -c, 'cp -RL -- "$0"/. . && chmod -R u+w .', "{case}"]
requires:
  it needs the full path of your inputs' directory: case[:1] == '/'
scaling: strong
threads: false
sizes:
  quick: {seconds: 600}
parser: namd
metrics:
  time: {unit: s, better: lower}
primary: [time]
