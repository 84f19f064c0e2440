{ Integrates 4 / (1 + x^2) from 0 to 1. Each rank sums some of the strips. }
program estimate_pi;

uses mpi;

var
  rank, ranks, strips, strip: longint;
  x, mine, total: double;

begin
  MPI_Init(argc, argv);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, ranks);

  if rank = 0 then
    strips := 1000000;
  MPI_Bcast(@strips, 1, MPI_INT, 0, MPI_COMM_WORLD);

  mine := 0;
  strip := rank;
  while strip < strips do
  begin
    x := (strip + double(0.5)) / strips;
    mine := mine + 4 / (1 + x * x) / strips;
    strip := strip + ranks;
  end;

  MPI_Reduce(@mine, @total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if rank = 0 then
    writeln('pi is about ', total:0:10);
  MPI_Finalize;
end.
