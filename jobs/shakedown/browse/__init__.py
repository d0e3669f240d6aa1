"""Looking through campaigns as they are, with no statistics: `shakedown show` and `list campaigns`."""
