"""Finding out what a cluster has, and proving with a trial run that the deployment works on it."""
