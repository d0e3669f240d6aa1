"""`shakedown selftest`: what can be proved on a cluster, and whether the proofs are right there."""
