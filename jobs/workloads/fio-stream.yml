name: fio-stream
summary: fio's streaming writes and verified reads, on each node's own disk
kind: micro
bundle: fio
site_program: fio
command: >-
  fio --name=stream --directory={directory} --rw=write --bs={block} --size={mb_per_job}M --numjobs={jobs}
  --ioengine=libaio --iodepth={depth} --direct=1 --end_fsync=1 --verify=crc32c --verify_fatal=1 --verify_state_save=0
  --unlink=1 --thread --group_reporting --output-format=json
parameters: {block: 1M, depth: 8, jobs: 4, mb_per_job: 1024}
storage: disk
storage_mb_per_rank: jobs * mb_per_job
alone: true
compares_nodes: true
mpi: false
traffic: false
ranks: {per_node: 1}
threads: fill
sizes:
  smoke: {seconds: 3, memory_mb_per_rank: 300, parameters: {mb_per_job: 8}}
  quick: {seconds: 30, memory_mb_per_rank: 500}
  study: {seconds: 240, memory_mb_per_rank: 1000, parameters: {mb_per_job: 8192}}
parser: fio
metrics:
  write_bandwidth: {unit: KiB/s, better: higher}
  read_bandwidth: {unit: KiB/s, better: higher}
primary: [write_bandwidth, read_bandwidth]
