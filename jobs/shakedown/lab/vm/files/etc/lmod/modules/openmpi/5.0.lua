whatis("Open MPI 5.0 with UCX, from conda-forge")
prepend_path("PATH", "/opt/openmpi-5.0/bin")
prepend_path("LD_LIBRARY_PATH", "/opt/openmpi-5.0/lib")
