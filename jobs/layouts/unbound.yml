summary: As default, with ranks free to move between CPUs
bind: none
