summary: As default, with memory spread over the NUMA domains
memory: interleave
