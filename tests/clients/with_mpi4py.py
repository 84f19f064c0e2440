"""Objects, buffers and a window."""

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
squares = world.gather(world.rank**2)
sums = numpy.array([world.rank, world.rank + 1.0])
world.Allreduce(MPI.IN_PLACE, sums)

cell = numpy.zeros(1, int)
window = MPI.Win.Create(cell, comm=world)
mine = numpy.array([world.rank])
window.Fence()
window.Put(mine, (world.rank + 1) % world.size)
window.Fence()
window.Free()
neighbours = world.gather(int(cell[0]))

if world.rank == 0:
    print(squares, sums.tolist(), neighbours, sep="\n")
