"""Writes mpif.h, and the constants and interfaces that the modules include."""

from collections import defaultdict

from .constants import Constant
from .fortran_routines import Argument, Routine
from .kinds import HANDLE_TYPES

NOTICE = "! Generated from bindings/api."
COMPARISONS = (("==", "eq"), ("/=", "neq"))
TYPE_BY_ROLE = {"logical": "logical", "boolean": "logical", "string": "character(len=*)",
                "strings": "character(len=*)"}
SHAPE_BY_ROLE = {"weights": "(*)", "errcodes": "(*)", "strings": "(*)", "ranges": "(3, *)",
                 "f_status": "(5)"}


def in_fortran(constants: list[Constant]) -> list[Constant]:
    """Where Fortran's differ: no string has a terminator, arrays start at 1, and in MPICH's ABI
    each predefined attribute key is one above C's."""
    result = [Constant(f"MPI_{name}_KIND", 8, "") for name in ("ADDRESS", "COUNT", "OFFSET")]
    result.append(Constant("MPI_INTEGER_KIND", 4, ""))
    for constant in constants:
        name, value = constant.name, constant.value
        if name.startswith("MPI_MAX_"):
            value -= 1
        elif name.startswith("MPI_F_"):
            name, value = name.replace("_F_", "_"), value + (name != "MPI_F_STATUS_SIZE")
        elif value >> 24 in (0x64, 0x66):
            value += 1
        result.append(Constant(name, value, constant.c_type))
    return result


def old_constants(constants: list[Constant]) -> list[str]:
    """Valid in fixed and in free form."""
    lines = []
    for constant in in_fortran(constants):
        kind = "(KIND=8)" if constant.c_type == "MPI_Offset" else ""
        lines += [f"      INTEGER{kind} {constant.name}",
                  f"      PARAMETER ({constant.name}={constant.value})"]
    return lines


def f08_constants(constants: list[Constant]) -> list[str]:
    lines = []
    for constant in in_fortran(constants):
        name, value, c_type = constant.name, constant.value, constant.c_type
        if c_type in HANDLE_TYPES:
            lines.append(f"type({c_type}), parameter :: {name} = {c_type}({value})")
        else:
            lines.append(f"integer{'(8)' if c_type else ''}, parameter :: {name} = {value}")
    return lines


def handle_types() -> list[str]:
    lines = []
    for handle in HANDLE_TYPES:
        lines += [f"type, bind(C) :: {handle}", "  integer(c_int) :: MPI_VAL", "end type"]
        for operator, word in COMPARISONS:
            lines += [f"interface operator({operator})", f"  module procedure {handle}_{word}",
                      "end interface"]
    return lines


def comparisons() -> list[str]:
    lines = []
    for handle in HANDLE_TYPES:
        for operator, word in COMPARISONS:
            lines += [f"elemental logical function {handle}_{word}(a, b) result(answer)",
                      f"  type({handle}), intent(in) :: a, b",
                      f"  answer = a%MPI_VAL {operator} b%MPI_VAL", "end function"]
    return lines


def keyword(argument: Argument) -> str:
    return "index" if argument.name == "indx" else argument.name


def integer(c_type: str) -> str:
    return "integer(8)" if c_type in ("MPI_Aint", "MPI_Count", "MPI_Offset") else "integer"


def declaration(argument: Argument, is_f08: bool, has_c_pointers: bool) -> list[str]:
    role, name = argument.role, keyword(argument)
    if role == "procedure":
        return [f"procedure({argument.c_type.rstrip(' *')}) :: {name}" if is_f08
                else f"external :: {name}"]
    if role in ("choice", "detached") and not is_f08:
        return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}", f"type(*) :: {name}(*)"]
    if role == "choice":
        return [f"type(*), asynchronous{', intent(in)' * argument.is_input} :: {name}(..)"]
    base = TYPE_BY_ROLE.get(role, integer(argument.c_type))
    shape = SHAPE_BY_ROLE.get(role, "(*)" if argument.parameter.is_array else "")
    if role in ("address", "detached"):
        base = "type(c_ptr)" if has_c_pointers else "integer(8)"
    elif role == "handle" and is_f08:
        base = f"type({argument.c_type})"
    elif role == "f08_status" or (role in ("status", "statuses") and is_f08):
        base, shape = "type(MPI_Status)", "(*)" * (role == "statuses")
    elif role in ("status", "statuses"):
        shape = "(5)" if role == "status" else "(5, *)"
    elif name == "array_of_argv":
        shape = "(count, *)"
    # Not INTENT(OUT), which would let the compiler drop a value that a call leaves alone.
    intent = ", intent(in)" if argument.is_input else "" if shape else ", intent(inout)"
    return [f"{base}{intent} :: {name}{shape}"]


def interface_body(routine: Routine, name: str, is_f08: bool, has_c_pointers: bool) -> list[str]:
    names = [keyword(argument) for argument in routine.arguments] + ["ierror"] * routine.has_ierror
    result = {"double": "double precision ", "MPI_Aint": "integer(8) "}.get(routine.result, "")
    sort = "function" if result else "subroutine"
    lines = ["import"]
    if has_c_pointers and any(a.role in ("address", "detached") for a in routine.arguments):
        lines.insert(0, "use, intrinsic :: iso_c_binding, only: c_ptr")
    for argument in routine.arguments:
        lines += declaration(argument, is_f08, has_c_pointers)
    if routine.has_ierror:
        lines.append(f"integer{', optional' * is_f08}, intent(out) :: ierror")
    return [f"  {result}{sort} {name}({', '.join(names)})", *(f"    {line}" for line in lines),
            f"  end {sort}"]


def old_interfaces(routines: list[Routine]) -> list[str]:
    lines = []
    for routine in routines:
        if routine.is_large or routine.is_narrow:
            continue
        for name in (f"MPI_{routine.name}", f"PMPI_{routine.name}"):
            body = interface_body(routine, name, False, False)
            if routine.has_cptr_form:
                body += interface_body(routine, f"{name}_cptr", False, True)
                lines += [f"interface {name}", *body, "end interface"]
            else:
                lines += ["interface", *body, "end interface"]
    return lines


def f08_interfaces(routines: list[Routine]) -> list[str]:
    generics: dict[str, list[str]] = defaultdict(list)
    for routine in routines:
        if not routine.is_narrow:
            for prefix in ("MPI_", "PMPI_"):
                generics[prefix + routine.generic] += interface_body(
                    routine, prefix + routine.specific, True, True)
    return [line for name, bodies in generics.items()
            for line in (f"interface {name}", *bodies, "end interface")]


def files(routines: list[Routine], constants: list[Constant], shared: str) -> dict[str, str]:
    """`shared` is the written part of what mpif.h and the mpi module have in common."""
    common = [*old_constants(constants), *shared.splitlines()]
    functions = []
    for routine in routines:
        if routine.result:
            names = f"MPI_{routine.name}, PMPI_{routine.name}".upper()
            result = "DOUBLE PRECISION" if routine.result == "double" else "INTEGER(KIND=8)"
            functions += [f"      {result} {names}", f"      EXTERNAL {names}"]
    parts = {"mpif.h": common + functions, "mpi.inc": common + old_interfaces(routines),
             "handle_types.inc": handle_types(), "comparisons.inc": comparisons(),
             "f08_constants.inc": f08_constants(constants),
             "f08_interfaces.inc": f08_interfaces(routines)}
    return {name: "\n".join([NOTICE, *lines, ""]) for name, lines in parts.items()}
