---
argument_specs:
  main:
    short_description: Ask Slurm and some compute nodes what they are, into probe.json
    description: Its variables are those of the role `shakedown`, which runs before it.
    options: {}
