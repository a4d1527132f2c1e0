/* Stands in for MPI's header while the bindings are generated, so that it need not be found.
   The real MPI_Comm comes from the `mpi` crate. */
typedef struct replaced_in_rust *MPI_Comm;
