{ MPI_Abort does not run Pascal's finalization, so only text that was flushed at once arrives. }
program last_words;
uses mpi;
begin
  MPI_Init(nil, nil);
  Write('Name? ');
  WriteLn(StdErr, 'no answer');
  MPI_Abort(MPI_COMM_WORLD, 3);
end.
