{ latency.c in Free Pascal. }
program latency;

uses math, mpi;

const
  trips = 20000;

var
  rank, round, trip: longint;
  message, start: double;
  best: double = 1e9;

begin
  MPI_Init(argc, argv);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  for round := 1 to 20 do
  begin
    start := MPI_Wtime;
    for trip := 1 to trips do
    begin
      if rank = 0 then
        MPI_Send(@message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(@message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if rank = 1 then
        MPI_Send(@message, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    end;
    best := min(best, MPI_Wtime - start);
  end;
  if rank = 0 then
    writeln(best / trips / 2 * 1e9:0:1);
  MPI_Finalize;
end.
