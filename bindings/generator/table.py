"""Reads the API table, and expands each entry into the functions that it stands for."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator, Optional

from .kinds import HANDLER_TABLES, KINDS, Kind

ENTRY = re.compile(r"(\w+)\((.*)\) -> (\w+)(?:\[([\w, ]+)\])?((?: \+[\w:]+)*)")
PARAMETER = re.compile(r'(?:(\w+): )?(?:(out|inout) )?(\w+|"[^"]+")(\?)?(?:\[(\w*)\])?')
FLAGS = {"large", "forms", "wide", "generic", "immediate", "short", "no_handler", "returns",
         "mpich"}


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Parameter:
    name: str
    kind_name: str
    direction: str = "in"
    checked: bool = True
    length: Optional[str] = None  # of an array; "" if no parameter gives it
    for_form: bool = False  # added by +forms, and not passed on by itself

    @property
    def kind(self) -> Kind:
        return KINDS.get(self.kind_name) or Kind("quoted", self.kind_name.strip('"'))

    @property
    def is_array(self) -> bool:
        return self.length is not None

    @property
    def is_object(self) -> bool:
        """Whether the body gets an object in place of the handle."""
        return (self.kind.family == "handle" and not self.is_array
                and (self.kind_name, self.direction) != ("request", "inout"))

    @property
    def is_size_result(self) -> bool:
        return self.kind.family == "size" and not self.is_array and self.direction != "in"

    @property
    def has_handler(self) -> bool:
        return self.kind.table in HANDLER_TABLES and self.direction != "out"


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Parameter, ...]
    body: str
    constants: tuple[str, ...]
    flags: dict[str, str]
    variadic: bool = False
    large: bool = False  # this is the _c form
    form: str = ""  # of a collective: BLOCKING, NONBLOCKING or PERSISTENT

    @property
    def typed_buffers(self) -> list[tuple[Parameter, Parameter, Parameter]]:
        """Each buffer that a count and a datatype follow, with those two."""
        triples = zip(self.parameters, self.parameters[1:], self.parameters[2:])
        return [(buffer, count, datatype) for buffer, count, datatype in triples
                if buffer.kind_name.endswith("_buffer")
                and (count.kind_name, datatype.kind_name) == ("count", "datatype")]


@dataclass(frozen=True)
class Chapter:
    name: str
    includes: list[str]
    functions: list[Function]


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match or not (match[3] in KINDS or match[3].startswith('"')):
        raise TableError(f"'{text}' is not a parameter of a known kind")
    return Parameter(match[1] or match[3], match[3], match[2] or "in", not match[4], match[5])


def parse_entry(text: str) -> Function:
    match = ENTRY.fullmatch(text)
    if not match:
        raise TableError("expected Name(parameters) -> body +flags")
    words = [word for word in match[2].split(", ") if word]
    flags = {name: value for name, value in re.findall(r"\+(\w+):?(\w*)", match[5])}
    if not FLAGS.issuperset(flags):
        raise TableError(f"unknown flag {set(flags) - FLAGS}")
    parameters = tuple(parse_parameter(word) for word in words if word != "...")
    constants = tuple(match[4].split(", ")) if match[4] else ()
    return Function(match[1], parameters, match[3], constants, flags, variadic="..." in words)


def forms(entry: Function) -> Iterator[Function]:
    if "forms" not in entry.flags:
        yield entry
        return
    info = Parameter("info", "hints", for_form=True)
    request = Parameter("request", "request", "out", for_form=True)
    yield replace(entry, form="BLOCKING")
    yield replace(entry, form="NONBLOCKING", name=f"I{entry.name.lower()}",
                  parameters=(*entry.parameters, request))
    yield replace(entry, form="PERSISTENT", name=f"{entry.name}_init",
                  parameters=(*entry.parameters, info, request))


def expand(entry: Function) -> Iterator[Function]:
    for function in forms(entry):
        yield function
        if "large" in entry.flags:
            yield replace(function, name=f"{function.name}_c", large=True)


def read_chapter(path: Path) -> Chapter:
    chapter = Chapter(path.stem, [], [])
    for block in re.findall(r"^[^#\s].*(?:\n +\S.*)*", path.read_text(), re.MULTILINE):
        text = " ".join(block.split())
        try:
            if text.startswith("include "):
                chapter.includes.append(text.split()[1])
            else:
                chapter.functions.extend(expand(parse_entry(text)))
        except TableError as error:
            raise TableError(f"{path}: {text.partition('(')[0]}: {error}") from None
    return chapter


def read_table(folder: Path) -> list[Chapter]:
    return [read_chapter(path) for path in sorted(folder.glob("*.api"))]
