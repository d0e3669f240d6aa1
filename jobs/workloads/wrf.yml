name: wrf
summary: The site's WRF, on your own case
runs_in: host
site_program: wrf.exe
command: wrf.exe
parameters:
  case: "" # The full path of a directory with namelist.input, the tables, and what real.exe wrote.
prepare: [sh, -c, 'cp -RL -- "$0"/. . && chmod -R u+w . && rm -f rsl.*', "{case}"]
requires:
  it needs the full path of your inputs' directory: case[:1] == '/'
scaling: strong
threads: true
sizes:
  quick: {seconds: 600}
parser: wrf
output_file: rsl.error.0000
metrics:
  time: {unit: s, better: lower}
primary: [time]
