summary: Root's profile for bandwidth and flops
profile: throughput
