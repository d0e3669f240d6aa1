"""Results in and out of a campaign: `shakedown import` and `shakedown export`."""
