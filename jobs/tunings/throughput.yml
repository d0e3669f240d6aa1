summary: A tuning profile for bandwidth and flops
profile: throughput
