"""All of Shakedown that runs as root on a node. See docs/administration.md.

Standard library only, Python 3.9 and later. Of the rest of the package it imports only core.errors,
core.formatting and core.hostlist, so that an administrator can read everything that sudo lets users run.
"""
