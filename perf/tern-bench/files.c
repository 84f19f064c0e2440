/* Collective writes and reads of a file in which the ranks' 64-byte pieces take turns. The size is
 * one rank's share. */
#include "bench.h"

enum {
    PIECE = 64
};

static MPI_File file;

static int write_all(struct trial *trial)
{
    MPI_File_write_at_all(file, 0, trial->out, trial->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    return 1;
}

static int read_all(struct trial *trial)
{
    MPI_File_read_at_all(file, 0, trial->in, trial->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    return 1;
}

static void begin(struct trial *trial)
{
    int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    int error = MPI_File_open(MPI_COMM_WORLD, trial->path, mode, MPI_INFO_NULL, &file);
    if (error) {
        char cause[MPI_MAX_ERROR_STRING];
        MPI_Error_string(error, cause, &(int){0});
        refuse("cannot create %s: %s", trial->path, cause);
    }
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_Datatype piece;
    MPI_Datatype turn;
    MPI_Type_contiguous(PIECE, MPI_BYTE, &piece);
    MPI_Type_create_resized(piece, 0, (MPI_Aint)PIECE * trial->ranks, &turn);
    MPI_Type_commit(&turn);
    MPI_File_set_view(file, (MPI_Offset)PIECE * trial->rank, MPI_BYTE, turn, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&piece);
    MPI_Type_free(&turn);
    write_all(trial);
}

static void end(struct trial *trial)
{
    (void)trial;
    MPI_File_close(&file);
}

static bool reads_back(struct trial *trial)
{
    write_all(trial);
    read_all(trial);
    return data_is_from(trial, 0, trial->rank, 0, trial->bytes);
}

const struct benchmark file_benchmarks[] = {
    {"write_all", "Collective Write", BANDWIDTH, ROOM_ONE, write_all, reads_back, PIECE, 16 << 20,
     begin, end},
    {"read_all", "Collective Read", BANDWIDTH, ROOM_ONE, read_all, reads_back, PIECE, 16 << 20,
     begin, end},
    {0},
};
