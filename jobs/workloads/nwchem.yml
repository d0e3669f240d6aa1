name: nwchem
summary: NWChem's Hartree-Fock energy and gradient of a molecule, over one-sided communication
stands_for: [GAMESS]
bundle: nwchem
site_program: nwchem
command: nwchem-molecule {molecule}
# `energy` is the reference for `molecule`, in hartree. docs/applications/nwchem.md says where each comes from.
parameters: {molecule: benzene, energy: -230.7029599, tolerance: 0.000001}
scaling: strong
sizes:
  # The input lets a rank take 1,000 MB, of which it touches little.
  smoke: {seconds: 2, memory_mb_per_rank: 300, ranks: {max: 256}, parameters: {molecule: water, energy: -74.9420799}}
  quick: {seconds: 20, memory_mb_per_rank: 300, ranks: {max: 256}}
  study:
    seconds: 1800
    memory_mb_per_rank: 1100
    ranks: {min: 8, max: 1024}
    parameters: {molecule: fullerene, energy: -2259.047671, tolerance: 0.00001}
parser: nwchem
metrics:
  time: {unit: s, better: lower}
primary: [time]
check:
  metric: scf_energy
  value: "{energy}"
  tolerance: "{tolerance}"
  absent: '\bNaN\b' # In the gradient, which has no reference.
