{ The 12 reductions on three ranks, and the other calls that might raise a floating-point trap:
  Free Pascal turns those on. }
program reductions;

uses mpi;

type
  located = record
    value: double;
    rank: longint;
  end;

var
  rank, got, length: longint;
  status: MPI_Status;
  node: MPI_Comm;
  resources: MPI_Info;
  dimensions: array[0..1] of longint = (0, 0);
  version: array[0..MPI_MAX_LIBRARY_VERSION_STRING - 1] of char;

procedure require(condition: boolean; what: string);
begin
  if not condition then
  begin
    writeln(stderr, 'wrong: ', what);
    halt(1);
  end;
end;

procedure check(op: MPI_Op; a, b, c, expected: longint; what: string);
var
  operands: array[0..2] of longint;
begin
  operands[0] := a;
  operands[1] := b;
  operands[2] := c;
  MPI_Allreduce(@operands[rank], @got, 1, MPI_INT, op, MPI_COMM_WORLD);
  require(got = expected, what);
end;

procedure check_location(op: MPI_Op; value: double; owner: longint; what: string);
const
  values: array[0..2] of double = (0.5, 2.5, -1.5);
var
  pair: located;
begin
  pair.value := values[rank];
  pair.rank := rank;
  MPI_Allreduce(MPI_IN_PLACE, @pair, 1, MPI_DOUBLE_INT, op, MPI_COMM_WORLD);
  require((pair.value = value) and (pair.rank = owner), what);
end;

begin
  MPI_Init(nil, nil);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);

  check(MPI_MAX, 3, 7, -2, 7, 'MPI_MAX');
  check(MPI_MIN, 3, 7, -2, -2, 'MPI_MIN');
  check(MPI_SUM, 3, 7, -2, 8, 'MPI_SUM');
  check(MPI_PROD, 3, 7, -2, -42, 'MPI_PROD');
  check(MPI_LAND, 1, 2, 4, 1, 'MPI_LAND');
  check(MPI_LOR, 0, 2, 0, 1, 'MPI_LOR');
  check(MPI_LXOR, 1, 2, 0, 0, 'MPI_LXOR');
  check(MPI_BAND, 7, 14, 22, 6, 'MPI_BAND');
  check(MPI_BOR, 7, 14, 22, 31, 'MPI_BOR');
  check(MPI_BXOR, 7, 14, 23, 30, 'MPI_BXOR');
  check_location(MPI_MAXLOC, 2.5, 1, 'MPI_MAXLOC');
  check_location(MPI_MINLOC, -1.5, 2, 'MPI_MINLOC');

  MPI_Send(@rank, 1, MPI_INT, (rank + 1) mod 3, 9, MPI_COMM_WORLD);
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status);
  MPI_Recv(@got, 1, MPI_INT, status.MPI_SOURCE, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  require((got = (rank + 2) mod 3) and (status.MPI_TAG = 9), 'MPI_Recv');

  MPI_Get_hw_resource_info(resources);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, node);
  MPI_Dims_create(12, 2, @dimensions);
  require((dimensions[0] = 4) and (MPI_Wtick > 0) and (MPI_Wtime >= 0), 'MPI_Dims_create');

  MPI_Get_library_version(version, length);
  if rank = 0 then
    writeln(copy(version, 1, 4));
  MPI_Finalize;
end.
