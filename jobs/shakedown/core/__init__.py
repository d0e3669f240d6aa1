"""Records, parsers and proofs. Standard library only, Python 3.9 and later: this also runs on nodes."""
