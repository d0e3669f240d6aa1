"""The offline kit: the one archive that `shakedown bundle` writes. An image's bundles are another thing."""
