"""Reads the integer constants of the MPICH ABI, for the languages that cannot include C."""

import re
from dataclasses import dataclass
from pathlib import Path

DEFINITION = re.compile(r"#define (MPI_\w+) +\(?(?:\((MPI_\w+)\))?(-?(?:0x[0-9a-f]+|\d+))\)?$",
                        re.MULTILINE)


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    c_type: str  # "" for a plain int


def read_constants(include: Path) -> list[Constant]:
    text = (include / "tern/abi.h").read_text() + (include / "tern/abi_mpich.h").read_text()
    return [Constant(name, (int(value, 0) + 2**31) % 2**32 - 2**31, c_type)
            for name, c_type, value in DEFINITION.findall(text)
            if not name.startswith("MPI_T_") and "function" not in c_type]
