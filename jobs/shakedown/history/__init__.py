"""Campaigns in order of time: when a metric changed, and what else changed then."""
