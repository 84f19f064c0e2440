"""The kinds of parameter that the API table may use. bindings/api/README.md describes them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    family: str  # number, size, handle, address or quoted
    c_type: str
    large_type: str = ""  # in the _c form, where it differs
    check: str = ""  # a function of boundary.h that takes the value and its name
    structure: str = ""  # of a handle: the object's structure
    table: str = ""  # of a handle: its enum object_kind
    null: str = ""  # of a handle: its null handle


def handle(name: str, structure: str = "", check: str = "") -> Kind:
    return Kind("handle", f"MPI_{name}", check=check, structure=structure or name.lower(),
                table=f"OBJECT_{name.upper()}", null=f"MPI_{name.upper()}_NULL")


KINDS = {
    "int": Kind("number", "int"),
    "logical": Kind("number", "int"),
    "index": Kind("number", "int"),
    "natural": Kind("number", "int", check="check_natural"),
    "int_count": Kind("number", "int", check="check_count"),
    "dest": Kind("number", "int", check="check_destination"),
    "source": Kind("number", "int", check="check_source"),
    "tag": Kind("number", "int", check="check_tag"),
    "recv_tag": Kind("number", "int", check="check_receive_tag"),

    "count": Kind("size", "int", "MPI_Count", check="check_count"),
    "large_int": Kind("size", "int", "MPI_Count"),
    "large_disp": Kind("size", "int", "MPI_Aint"),
    "aint": Kind("size", "MPI_Aint"),
    "large_aint": Kind("size", "MPI_Aint", "MPI_Count"),
    "offset": Kind("size", "MPI_Offset"),
    "mpi_count": Kind("size", "MPI_Count"),

    "in_buffer": Kind("address", "const void *"),
    "out_buffer": Kind("address", "void *"),
    "in_pointer": Kind("address", "const void *"),
    "pointer": Kind("address", "void *"),
    "string": Kind("address", "const char *", check="check_pointer"),
    "status": Kind("address", "MPI_Status *", check="check_status"),
    "statuses": Kind("address", "MPI_Status *"),
    "in_status": Kind("address", "const MPI_Status *", check="check_real_status"),
    "inout_status": Kind("address", "MPI_Status *", check="check_real_status"),

    "comm": handle("Comm"),
    "intracomm": handle("Comm", check="check_intracomm"),
    "intercomm": handle("Comm", check="check_intercomm"),
    "datatype": handle("Datatype", check="check_committed"),
    "any_datatype": handle("Datatype"),
    "errhandler": handle("Errhandler"),
    "file": handle("File"),
    "group": handle("Group"),
    "hints": handle("Info"),
    "info": handle("Info"),
    "message": handle("Message"),
    "op": handle("Op"),
    "request": handle("Request"),
    "session": handle("Session"),
    "win": handle("Win", "window"),
}

HANDLE_TYPES = sorted({kind.c_type for kind in KINDS.values() if kind.family == "handle"})
# The objects that have an error handler.
HANDLER_TABLES = ("OBJECT_COMM", "OBJECT_WIN", "OBJECT_FILE", "OBJECT_SESSION")
