"""Ranks write interleaved columns, plain and compressed, and one reads them back without MPI."""

import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
whole = numpy.arange(512 * 256).reshape(512, 256)
mine = numpy.s_[:, world.rank::world.size]

with h5py.File("data.h5", "w", driver="mpio", comm=world) as file:
    for name, options in [("plain", {}), ("packed", {"chunks": (64, 64), "compression": "gzip"})]:
        data = file.create_dataset(name, whole.shape, whole.dtype, **options)
        with data.collective:
            data[mine] = whole[mine]

if world.rank == 0:
    with h5py.File("data.h5") as file:
        print(*((file[name][:] == whole).all() for name in ("plain", "packed")))
