summary: As default, but a node may have more ranks and threads than CPUs
oversubscribe: true
