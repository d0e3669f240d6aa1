name: vasp
summary: The site's VASP, on your own case
runs_in: host
site_program: vasp_std
command: vasp_std
parameters:
  case: "" # The full path of a directory with INCAR, POSCAR, POTCAR and KPOINTS.
prepare: [sh, -c, 'cp -RL -- "$0"/. . && chmod -R u+w . && rm -f OUTCAR', "{case}"]
requires:
  it needs the full path of your inputs' directory: case[:1] == '/'
scaling: strong
threads: true
sizes:
  quick: {seconds: 600}
parser: vasp
output_file: OUTCAR
metrics:
  time: {unit: s, better: lower}
primary: [time]
