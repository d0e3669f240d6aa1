"""From a probed MPI to an image that fits it."""
