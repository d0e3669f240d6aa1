---
argument_specs:
  main:
    short_description: Build an image for each MPI ABI, deploy it, and prove it into site.json
    description: Its variables are those of the role `shakedown`, which runs before it.
    options: {}
