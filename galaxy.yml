---
namespace: hpc
name: shakedown
version: 0.1.0 # The Python package's too: the playbooks run only with the `shakedown` of their own version.
description: Deploy Shakedown's images, monitoring and benchmark campaigns to a Slurm cluster
readme: README.md
authors: [The Shakedown authors]
license: [MIT]
tags: [linux, monitoring, hpc, slurm, benchmarking]

# What is left: playbooks/, monitoring/, docs/, meta/runtime.yml, the README and the licence.
build_ignore:
  # Read by the `shakedown` command, which has its own copy.
  - containers
  - jobs
  # A checkout may hold a site's inventory, with its passwords.
  - inventories
  # For development.
  - Makefile
  - apt-packages.txt
  - bench
  - meta/*.py
  - monitoring/grafana/*.py
  - monitoring/prometheus/rules_test.yml
  - pyproject.toml
  - tests
  - tools
  # What builds and runs leave behind.
  - .*
  - "*/.*"
  - build
  - campaigns
  - dist
  - "*.egg-info"
  - "*.html"
  - "*.sif"
  - "*.tar"
  - "*.tar.gz"
  - "*.whl"
