"""Draws the dashboards without a Grafana server, for the tests and the manual. docs/testing.md says how."""
