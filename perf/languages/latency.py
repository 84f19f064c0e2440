"""latency.c with mpi4py."""

from mpi4py import MPI  # type: ignore[import]

TRIPS = 20000


def one_round() -> float:
    world, message = MPI.COMM_WORLD, [bytearray(8), MPI.DOUBLE]
    rank = world.rank
    start = MPI.Wtime()
    for _ in range(TRIPS):
        if rank == 0:
            world.Send(message, 1)
        world.Recv(message, 1 - rank)
        if rank == 1:
            world.Send(message, 0)
    return float(MPI.Wtime() - start)


best = min(one_round() for _ in range(20))
if MPI.COMM_WORLD.rank == 0:
    print(f"{best / TRIPS / 2 * 1e9:.1f}")
