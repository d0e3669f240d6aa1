"""The block runner, which is a campaign's batch job, and the collector that it starts on each node."""
