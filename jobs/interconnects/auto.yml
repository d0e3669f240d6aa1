summary: Whatever the MPI chooses by itself; the record says what that was
transport: auto
