"""Deploying on a cluster: the playbooks' stages, `shakedown init` and `shakedown doctor`."""
