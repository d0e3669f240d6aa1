---
argument_specs:
  main:
    short_description: Plan the inventory's studies into campaigns on the shared directory
    description: Its variables are those of the role `shakedown`, which runs before it.
    options: {}
