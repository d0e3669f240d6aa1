"""What the inventory asks for, what the probe found, and what would go wrong."""
