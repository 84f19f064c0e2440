"""Writes the Free Pascal unit: declarations that call the C library directly."""

import re

from .c_prototypes import value_type
from .constants import Constant
from .kinds import HANDLE_TYPES
from .table import Chapter, Function, Parameter

LEFT_OUT = re.compile(r"T_.*|.*_(c2f|f2c|c2f08|f082c|f2f08|f082f)")
TYPES = {"int": "longint", "double": "double"}
# Pascal ignores letter case, so these datatypes cannot have the names of their types.
RENAMED = {name: f"{name}_DATATYPE" for name in ("MPI_AINT", "MPI_COUNT", "MPI_OFFSET")}
RESERVED = ("file", "string", "result")
# How much a form of a function takes by pointer, so that it can be given nil or a sentinel.
NOTHING, STATUS, EVERYTHING = range(3)

HEAD = """\
{ Generated from bindings/api. }
unit mpi;
{$mode objfpc}
{$packrecords c}
{$linklib c}

interface

type
  MPI_Aint = PtrInt;
  MPI_Count = int64;
  MPI_Offset = int64;
  MPI_Status = record
    MPI_internal: array[0..1] of longint;
    MPI_SOURCE, MPI_TAG, MPI_ERROR: longint;
  end;"""
SENTINELS = """
var
  MPI_UNWEIGHTED: pointer; external 'mpi' name 'MPI_UNWEIGHTED';
  MPI_WEIGHTS_EMPTY: pointer; external 'mpi' name 'MPI_WEIGHTS_EMPTY';

const
  MPI_BOTTOM = nil;
  MPI_ARGV_NULL = nil;
  MPI_ARGVS_NULL = nil;
  MPI_ERRCODES_IGNORE = nil;
  MPI_IN_PLACE = pointer(-1);
  MPI_BUFFER_AUTOMATIC = pointer(-2);
  MPI_STATUS_IGNORE = pointer(1);
  MPI_STATUSES_IGNORE = pointer(1);"""

TAIL = """
implementation

{ A launcher puts a pipe where the terminal was. Text should still show as it is written. }
initialization
  TextRec(Output).FlushFunc := TextRec(Output).InOutFunc;
  TextRec(ErrOutput).FlushFunc := TextRec(ErrOutput).InOutFunc;
  TextRec(StdOut).FlushFunc := TextRec(StdOut).InOutFunc;
  TextRec(StdErr).FlushFunc := TextRec(StdErr).InOutFunc;
end.
"""


def declaration(parameter: Parameter, function: Function, by_pointer: int) -> str:
    name = parameter.name + "_" * (parameter.name in RESERVED)
    c_type = value_type(parameter, function)
    pointer = f"{name}: pointer"
    if parameter.kind_name in ("status", "in_status", "inout_status"):
        return pointer if by_pointer >= STATUS else f"var {name}: MPI_Status"
    if parameter.kind_name == "string":
        return f"{name}: pchar"
    if parameter.is_array:
        return pointer
    if function.name in ("Init", "Init_thread") and name in ("argc", "argv"):
        c_type = "int" if name == "argc" else "ppchar"
    elif parameter.direction == "in":
        return pointer if "*" in c_type or "[" in c_type else f"{name}: {TYPES.get(c_type, c_type)}"
    if by_pointer == EVERYTHING or parameter.kind_name == "pointer":
        return pointer
    return f"var {name}: {TYPES.get(c_type, c_type)}"


def overloads(function: Function) -> list[str]:
    result = function.flags.get("returns", "int")
    lists = dict.fromkeys("; ".join(declaration(p, function, form) for p in function.parameters)
                          for form in (NOTHING, STATUS, EVERYTHING))
    return [f"function MPI_{function.name}({parameters}): {TYPES.get(result, result)}; cdecl; "
            f"overload; external 'mpi' name 'MPI_{function.name}';" for parameters in lists]


def unit(chapters: list[Chapter], constants: list[Constant]) -> str:
    lines = [HEAD]
    lines += [f"  {name} = {'PtrInt' if name == 'MPI_File' else 'longint'};"
              for name in HANDLE_TYPES]
    lines.append(SENTINELS)
    lines += [f"  {RENAMED.get(c.name, c.name)} = {c.value};" for c in constants]
    lines.append("")
    for chapter in chapters:
        for function in chapter.functions:
            if not LEFT_OUT.fullmatch(function.name):
                lines += overloads(function)
    return "\n".join([*lines, TAIL])
