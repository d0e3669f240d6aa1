# Copy this, and give each code its share of your own node-hours; these are placeholders. Add your own codes too:
#   - {name: vasp, share: 21, parameters: {case: /path/to/case}, factors: {build: vasp/6}}
name: applications
question: How fast is the system for our own mix of applications?
workloads:
  - {name: gromacs, share: 1}
  - {name: cp2k, share: 1}
  - {name: openfoam, share: 1}
  - {name: lammps, share: 1}
  - {name: espresso, share: 1}
factors:
  nodes: [up to 2]
size: study
