name: os-noise
summary: Time that the operating system takes from each core, its longest detours and their periods
kind: micro
command: os-noise --seconds {seconds} --quantum-us {quantum_us}
parameters: {seconds: 2, quantum_us: 1}
ranks: {per_node: 1}
threads: fill
traffic: false
sizes:
  smoke: {seconds: 1, memory_mb_per_rank: 500, parameters: {seconds: 0.2}}
  quick: {seconds: 3, memory_mb_per_rank: 500}
  study: {seconds: 63, memory_mb_per_rank: 500, parameters: {seconds: 60}}
parser: shakedown
metrics:
  noise_share: {unit: "%", better: lower}
  longest_detour: {unit: us, better: lower}
  detour_rate: {unit: 1/s, better: lower}
primary: [noise_share]
