"""The API table as Fortran sees it: which routines there are, and each argument's role."""

import re
from dataclasses import dataclass, replace
from typing import Iterator

from .c_prototypes import value_type
from .table import Chapter, Function, Parameter

ONLY_IN_C = re.compile(r"T_.*|.*_(c2f|f2c|toint|fromint|c2f08|f082c)")
# From MPI-1: their addresses and attributes are default integers, and mpi_f08 lacks them.
NARROW = re.compile(r"Address|Attr_.*|Keyval_.*|Errhandler_(create|get|set)"
                    r"|Type_(extent|lb|ub|hindexed|hvector|struct)")
# Large forms that differ by more than a count, and so have a generic name of their own.
OWN_GENERIC = ("Op_create_c", "Register_datarep_c")

ROLE_BY_NAME = {
    "attribute_val": "state", "extra_state": "state", "logical_true": "boolean",
    "logical_false": "boolean", "baseptr": "address", "buffer_addr": "detached",
    "array_of_errcodes": "errcodes", "argv": "strings", "array_of_commands": "strings",
    "array_of_argv": "strings", "ranges": "ranges", "f_status": "f_status",
    "f08_status": "f08_status", "weights": "weights", "sourceweights": "weights",
    "destweights": "weights",
}
ROLE_BY_KIND = {
    "in_buffer": "choice", "out_buffer": "choice", "in_pointer": "choice", "pointer": "choice",
    "string": "string", "status": "status", "in_status": "status", "inout_status": "status",
    "statuses": "statuses", "logical": "logical", "index": "index",
}


@dataclass(frozen=True)
class Argument:
    parameter: Parameter
    role: str
    c_type: str  # of one element, as Fortran holds it

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def is_input(self) -> bool:
        if self.role in ("choice", "status", "statuses"):
            return self.parameter.kind_name.startswith("in_")
        if self.role in ("weights", "f_status", "f08_status"):
            return "const" in self.parameter.kind_name
        return self.parameter.direction == "in" and self.role != "boolean"


@dataclass(frozen=True)
class Routine:
    function: Function
    arguments: tuple[Argument, ...]

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def result(self) -> str:
        return self.function.flags.get("returns", "")

    @property
    def has_ierror(self) -> bool:
        return not self.result and self.name != "Pcontrol"

    @property
    def is_large(self) -> bool:
        """Only mpi_f08 has these."""
        return self.name.endswith("_c")

    @property
    def is_narrow(self) -> bool:
        return bool(NARROW.fullmatch(self.name))

    @property
    def has_cptr_form(self) -> bool:
        """The mpi module gives an address as an integer or, in this form, as a C pointer."""
        return not self.is_large and any(argument.role == "address" for argument in self.arguments)

    @property
    def choices(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.role == "choice"]

    @property
    def generic(self) -> str:
        return self.name if self.name in OWN_GENERIC else self.name.removesuffix("_c")

    @property
    def specific(self) -> str:
        """The name in mpi_f08, as the standard's section 19.1.5 forms it."""
        return self.name + ("_f08ts" if self.choices else "_f08")


def role_of(parameter: Parameter) -> str:
    if role := ROLE_BY_NAME.get(parameter.name) or ROLE_BY_KIND.get(parameter.kind_name):
        return role
    c_type = parameter.kind.c_type
    if "function" in c_type:
        return "procedure"
    return "integer" if c_type in ("int", "MPI_Aint", "MPI_Count", "MPI_Offset") else "handle"


def routine_of(function: Function) -> Routine:
    arguments = []
    for parameter in function.parameters:
        if parameter.name in ("argc", "argv") and function.name != "Comm_spawn":
            continue
        role, c_type = role_of(parameter), value_type(parameter, function)
        if role == "state":
            c_type = "MPI_Aint"
        if c_type == "MPI_Aint" and NARROW.fullmatch(function.name):
            c_type = "int"
        arguments.append(Argument(parameter, role, c_type))
    return Routine(function, tuple(arguments))


def widths(routine: Routine) -> list[bool]:
    return [argument.c_type == "int" for argument in routine.arguments]


def routines(chapters: list[Chapter]) -> Iterator[Routine]:
    for chapter in chapters:
        for function in chapter.functions:
            routine = routine_of(function)
            # Addresses and counts have one kind, so some large forms would be ambiguous.
            is_twin = function.large and widths(routine) == widths(
                routine_of(replace(function, large=False)))
            if not ONLY_IN_C.fullmatch(function.name) and not is_twin:
                yield routine
