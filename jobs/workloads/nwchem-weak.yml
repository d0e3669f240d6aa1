name: nwchem-weak
summary: NWChem's Hartree-Fock energy and gradient of n molecules far apart, on n x n ranks
bundle: nwchem
site_program: nwchem
command: nwchem-molecule {molecule}-{copies}
# `energy` is one molecule's reference, in hartree, as in nwchem.yml.
parameters: {molecule: benzene, energy: -230.7029599, side: 1}
scaling: weak
computed:
  copies: side * floor(sqrt(ranks))
  total: energy * side * floor(sqrt(ranks))
  tolerance: 1e-6 * side * floor(sqrt(ranks))
requires:
  the integrals grow as the square of the molecules, so the ranks must be a square: sqrt(ranks) % 1 == 0
  there are inputs for up to 16 molecules: side * sqrt(ranks) <= 16
sizes:
  smoke: {seconds: 2, memory_mb_per_rank: 300, parameters: {molecule: water, energy: -74.9420799}}
  quick: {seconds: 20, memory_mb_per_rank: 1100}
  study: {seconds: 80, memory_mb_per_rank: 1100, parameters: {side: 2}}
parser: nwchem
metrics:
  time: {unit: s, better: lower}
primary: [time]
check:
  metric: scf_energy
  value: "{total}"
  tolerance: "{tolerance}"
  absent: '\bNaN\b' # In the gradient, which has no reference.
