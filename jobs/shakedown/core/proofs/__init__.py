"""Did each level really hold? Each factor names its proofs, and docs/proofs.md states their thresholds."""
