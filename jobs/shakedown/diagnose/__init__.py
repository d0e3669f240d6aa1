"""`shakedown diagnose`: why is this job slow? docs/diagnose.md describes it."""
