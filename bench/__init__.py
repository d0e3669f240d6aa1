"""`make bench`: each performance target, measured beside its peer."""
