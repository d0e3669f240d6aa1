summary: The nodes as they are
