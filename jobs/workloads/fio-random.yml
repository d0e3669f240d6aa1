name: fio-random
summary: fio's small random writes and verified reads, on each node's own disk
kind: micro
bundle: fio
site_program: fio
command: >-
  fio --name=random --directory={directory} --rw=randwrite --bs={block} --size={mb_per_job}M --numjobs={jobs}
  --ioengine=libaio --iodepth={depth} --direct=1 --end_fsync=1 --verify=crc32c --verify_fatal=1 --verify_state_save=0
  --unlink=1 --thread --group_reporting --output-format=json
parameters: {block: 4K, depth: 32, jobs: 4, mb_per_job: 128}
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
  study: {seconds: 240, memory_mb_per_rank: 1000, parameters: {mb_per_job: 1024}}
parser: fio
metrics:
  write_iops: {unit: IOPS, better: higher}
  read_iops: {unit: IOPS, better: higher}
primary: [write_iops, read_iops]
