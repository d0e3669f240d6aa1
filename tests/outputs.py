"""Small outputs in other programs' formats, with made-up figures."""

from dataclasses import dataclass


def osu(title="Latency", header="Latency (us)", rows=((1, 1.5), (8, 1.75), (64, 2.25), (4194304, 400.5))):
    body = "".join(f"{size:<10}{value:>18.2f}\n" for size, value in rows)
    return f"# OSU MPI {title} Test v7.3\n# Size    {header}\n{body}"


def hpl(n=9000, rate="1.2500e+02", verdict="PASSED"):
    return f"""HPLinpack 2.3
T/V  N  NB  P  Q  Time  Gflops
WR00R2R4  {n}  128  2  3  3.89  {rate}
||Ax-b||_oo/(eps*N)=  0.0042 ...... {verdict}
End of Tests.
"""


def stream(threads=8, triad=41000.5):
    return f"""STREAM version $Revision: 5.10 $
Array size = 9000000 (elements), Offset = 0 (elements)
Number of Threads counted = {threads}
Function  Best Rate MB/s  Avg time  Min time  Max time
Copy:   39000.1  0.2  0.1  0.3
Scale:  38000.2  0.2  0.1  0.3
Add:    40000.3  0.2  0.1  0.3
Triad:  {triad}  0.2  0.1  0.3
Solution Validates
"""


IMB = """#  Intel(R) MPI Benchmarks 2021.7, MPI-1 part
# Benchmarking Sendrecv
# #processes = 6
  #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] Mbytes/sec defects
  0  1000  2.10  2.30  2.20  0.00  0.00
  8  1000  2.50  2.70  2.60  5.93  0.00
# Benchmarking Barrier
# #processes = 6
 #repetitions t_min[usec] t_max[usec] t_avg[usec]
  1000  4.10  4.30  4.20
# All processes entering MPI_Finalize
"""

HPCC = f"""This is the DARPA/DOE HPC Challenge Benchmark version 1.5.0
HPLinpack 2.0
Begin of MPIRandomAccess section.
Found 0 errors in 4096 locations (passed).
Begin of PTRANS section.
WALL 300 300 64 64 1 2 0.01 PASSED 0.310 0.00
Begin of StarSTREAM section.
Function  Rate (GB/s)  Avg time  Min time  Max time
Solution Validates
Begin of StarFFT section.
Node(s) with error 0
Begin of HPL section.
{hpl()}Begin of Summary section.
Success=1
CommWorldProcs=2
HPL_Tflops=0.0125
HPL_N=600
PTRANS_GBs=0.31
MPIRandomAccess_GUPs=0.004
StarSTREAM_Triad=11.5
MPIFFT_N=32768
MPIFFT_Gflops=2.75
MPIFFT_maxErr=1.2e-15
RandomlyOrderedRingLatency_usec=-1
End of Summary section.
"""

HPCG = """HPCG-Benchmark
Machine Summary=
Machine Summary::Distributed Processes=12
Benchmark Time Summary=
Benchmark Time Summary::MG=48.5
Benchmark Time Summary::Total=61.5
Final Summary::HPCG result is VALID with a GFLOP/s rating of=17.625
"""

HPCCG = """Initial Residual = 512.5
Iteration = 15   Residual = 0.25
Mini-Application Name: hpccg
Final residual: 3e-20
Time Summary:
  Total   : 2.5
  DDOT    : 0.25
FLOPS Summary:
  Total   : 4e+09
MFLOPS Summary:
  Total   : 1600.5
  SPARSEMV: 1700
"""

MINIFE = """  creating/filling mesh...0.01s
Initial Residual = 51
Iteration = 20   Residual = 0.5
Mini-Application Name: miniFE
CG solve:
  Final Resid Norm: 2e-09
  MATVEC Time: 1.25
  Total:
    Total CG Time: 1.75
    Total CG Mflops: 3200.5
Total Program Time: 2.625
"""

LAMMPS = """LAMMPS (2 Aug 2023)
units lj
Step Temp TotEng
0 1.5 -4.5
250 0.75 -4.625
Loop time of 12.5 on 8 procs for 250 steps with 4000 atoms
Performance: 8640.000 tau/day, 20.000 timesteps/s, 80.000 katom-step/s
99.1% CPU use with 4 MPI tasks x 2 OpenMP threads
Section | min time | avg time | max time |%varavg| %total
Pair    | 9.0      | 10.0     | 11.0     |  1.0  | 80.00
Other   |          | 2.5      |          |       | 20.00
Total wall time: 0:00:13
"""

SNAP = """ SNAP: SN (Discrete Ordinates) Application Proxy
  keyword Input Echo - Values from input or default
  npey=  3
  npez=  2
  No. Outers=   3    No. Inners=   21
  keyword Timing Summary
    Solve                  6.2500E+00
      Transport Sweeps     5.5000E+00
  Grind Time (nanoseconds)   3.1250E+00
"""

MILC = """SU3 with improved KS action
MIMD version 7.8.1
Machine = MPI (portable), with 16 nodes
CONGRAD5: time = 1.5e+00 (fn F) masses = 1
CONGRAD5: time = 2.5e+00 (fn F) masses = 1
 OK converged final_rsq= 1e-12
RUNNING COMPLETED
Time = 7.250000e+00 seconds
total_iters = 900
exit: Mon
"""

ESPRESSO = """  Program PWSCF v.7.2 starts on 1Jan2024
  Parallel version (MPI & OpenMP), running on  32 processor cores
  Number of MPI processes:  8
  Threads/MPI process:  4
!  total energy  =  -310.125 Ry
  convergence has been achieved in  9 iterations
  cdiaghg  :  9.00s CPU  10.00s WALL (  40 calls)
  calbec   :  4.00s CPU   5.00s WALL (  40 calls)
  fft      :  1.00s CPU   2.00s WALL (  40 calls)
  fftw     : 20.00s CPU  30.00s WALL (  40 calls)
  fft_scatter : 7.00s CPU  8.00s WALL (  40 calls)
  PWSCF    :  4m 1.00s CPU  1m 2.50s WALL
  JOB DONE.
"""

NWCHEM = """  Northwest Computational Chemistry Package (NWChem) 7.2.2
  nproc = 6
  Total DFT energy =  -152.75
 Total times  cpu:  30.1s  wall:  33.5s
"""

MPIP = """@ mpiP
@ Command : /opt/bin/solver -n 5
@--- MPI Time (seconds) ---
Task  AppTime  MPITime  MPI%
   0  10  2  20.00
   1  10  3  30.00
   *  20  5  25.00
@--- End of Report ---
"""


@dataclass(frozen=True)
class Case:
    text: str
    workload: str
    figure: tuple[str, float, str]
    spoil: tuple[str, str]  # A replacement that makes it a failed run.
    last: str  # Cut anywhere before the end of this, it is not a whole run.


CASES = {
    "osu": Case(osu(), "osu-latency", ("latency", 1.75, "us"), ("1.75", "-nan"), "1.50"),
    "imb": Case(IMB, "imb-sendrecv", ("latency", 2.6, "us"), ("5.93  0.00", "5.93  1.00"), "MPI_Finalize"),
    "hpl": Case(hpl(), "hpl", ("performance", 125, "Gflop/s"), ("PASSED", "FAILED"), "End of Tests"),
    "hpcc": Case(
        HPCC, "hpcc", ("fft", 2.75, "Gflop/s"), ("Success=1", "Success=0"), "End of Summary section"
    ),
    "hpcg": Case(HPCG, "hpcg", ("rating", 17.625, "Gflop/s"), ("is VALID", "is INVALID"), "17.625"),
    "stream": Case(
        stream(),
        "stream-reference",
        ("triad", 41000.5, "MB/s"),
        ("Solution Validates", "Failed Validation"),
        "Validates",
    ),
    "hpccg": Case(HPCCG, "hpccg", ("performance", 1600.5, "Mflop/s"), ("3e-20", "nan"), "SPARSEMV"),
    "minife": Case(MINIFE, "minife", ("time", 1.75, "s"), ("2e-09", "-nan"), "Total Program Time"),
    "lammps": Case(LAMMPS, "lammps", ("step_rate", 20, "timesteps/s"), ("-4.625", "-nan"), "Total wall time"),
    "snap": Case(SNAP, "snap", ("grind_time", 3.125, "ns"), ("No. Outers", "Unconverged"), "3.1250E+00"),
    "milc": Case(MILC, "milc", ("time", 7.25, "s"), ("OK converged", "NOT converged"), "exit:"),
    "espresso": Case(ESPRESSO, "espresso", ("time", 62.5, "s"), ("has been", "NOT"), "JOB DONE"),
    "nwchem": Case(NWCHEM, "nwchem", ("dft_energy", -152.75, "hartree"), ("-152.75", "NaN"), "33.5s"),
    "mpip": Case(MPIP, "mpip", ("mpi_share", 25, "%"), ("25.00", "nan"), "End of Report"),
}
