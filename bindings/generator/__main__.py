"""python -m generator TABLE_FOLDER OUTPUT_FOLDER"""

import sys
from pathlib import Path

from . import c_boundary, c_prototypes, fortran_modules, fortran_routines, fortran_wrappers
from . import pascal
from .constants import read_constants
from .table import TableError, read_table


def write(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, so that make rebuilds only what an edit touched."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(table: Path, output: Path) -> None:
    chapters = read_table(table)
    write(output / "include/tern/prototypes.h", c_prototypes.header(chapters))
    for chapter in chapters:
        write(output / f"{chapter.name}.c", c_boundary.source(chapter))

    constants = read_constants(table / "../../include")
    write(output / "mpi.pas", pascal.unit(chapters, constants))
    routines = list(fortran_routines.routines(chapters))
    shared = (table / "../fortran/shared.inc").read_text()
    write(output / "fortran/wrappers.c", fortran_wrappers.source(routines))
    for name, text in fortran_modules.files(routines, constants, shared).items():
        write(output / "fortran" / name, text)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except TableError as error:
        sys.exit(str(error))
