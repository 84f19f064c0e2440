"""python -m generator TABLE_FOLDER OUTPUT_FOLDER"""

import sys
from pathlib import Path

from . import c_boundary, c_prototypes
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


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except TableError as error:
        sys.exit(str(error))
