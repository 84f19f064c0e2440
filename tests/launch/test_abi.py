"""Both ABIs, against the headers of MPICH 5.0.2."""

import re

from tests.support import PREFIX, TOP, mpiexec, needs, run

from .jobs import MPICH, TestCase, needs_mpich

PROTOTYPE = re.compile(r"^(?!typedef)\w+ (P?MPI_\w+)\s*\([^;{]*;", re.MULTILINE)

# A constant that is the address of a function or a variable is shown by that name.
PROBE = """
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
static void value(const char *name, intmax_t number, size_t bytes)
{
    Dl_info place;
    if (dladdr((void *)number, &place) && place.dli_sname)
        printf("%s = &%s\\n", name, place.dli_sname);
    else
        printf("%s = %jd, %zu bytes\\n", name, number, bytes);
}
#define VALUE(name) value(#name, (intmax_t)(name), sizeof(1 ? (name) : (name)));
#define TYPE(name) printf("%s: %zu, aligned %zu\\n", #name, sizeof(name), _Alignof(name));
#define FIELD(type, name) printf("%s.%s at %zu\\n", #type, #name, offsetof(type, name));
#define STATUS(type) FIELD(type, MPI_SOURCE) FIELD(type, MPI_TAG) FIELD(type, MPI_ERROR)
int main(void)
{
"""


class Comparison:
    flags = []
    library = ""
    maxDiff = None
    # Names in MPICH's header that are no part of the ABI.
    private = re.compile(r"MPI_(INCLUDED|H_ABI|PROTO_H_INCLUDED|ABI|\w+_DEFINED|\w+_FMT_\w+)$")

    def preprocess(self, *options):
        command = ["gcc", "-E", "-P", *options, *self.flags, f"-I{MPICH}/include", "-xc", "-"]
        return self.output(run(*command, input="#include <mpi.h>"))

    def build(self, source, include):
        program = self.scratch / "probe"
        self.output(run("gcc", "-D_GNU_SOURCE", "-fPIC", *self.flags, f"-I{include}", "-xc", "-",
                        f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", f"-l{self.library}",
                        "-o", program, input=source))
        return program

    def test_constants_sizes_and_offsets(self):
        header = self.preprocess()
        names = set(re.findall(r"^#define (MPI_\w+) +\S", self.preprocess("-dM"), re.MULTILINE))
        for body in re.findall(r"\benum\b[^{;]*\{([^}]*)\}", header):
            if "MPI_SEND_T" not in body:  # MPICH's own numbering of functions
                names.update(re.findall(r"(?:^|,)\s*(MPI_\w+)", body))
        variables = sorted(re.findall(r"^extern [^(;]*\b(MPI_\w+)\s*;", header, re.MULTILINE))
        constants = sorted(n for n in names if n.isupper() and not self.private.match(n))
        types = set(re.findall(r"(?:typedef [^;({]*|\} *)\b(MPI_\w+);", header))
        types = sorted(t for t in types if not t.endswith(("_function", "_fn")))
        self.assertGreater(len(constants), 330)
        self.assertGreater(len(types), 20)
        lines = [f"VALUE({name})" for name in constants] + [f"TYPE({name})" for name in types]
        lines += [f"VALUE(&{name})" for name in variables]
        lines += [f"STATUS({name})" for name in types if name.lower().endswith("status")]
        source = PROBE + "\n".join(lines) + "}"
        ours, theirs = (self.output(run(self.build(source, place / "include"))).splitlines()
                        for place in (PREFIX, MPICH))
        self.assertEqual(len(ours), len(theirs))
        self.assertEqual([pair for pair in zip(ours, theirs) if pair[0] != pair[1]], [])

    def test_every_function_has_the_same_prototype_and_is_exported(self):
        found = list(PROTOTYPE.finditer(self.preprocess()))
        self.assertGreater(len(found), 1300)
        uses = "".join(f"(void *){match[1]}," for match in found)
        # These two MPI-1 functions take const arrays in our header, and plain ones in MPICH's.
        relaxed = ("MPI_Type_hindexed", "MPI_Type_struct")
        prototypes = "\n".join(match[0] for match in found if not match[1].endswith(relaxed))
        self.build(f"#include <mpi.h>\nvoid *all[] = {{{uses}}};\n{prototypes}\nint main() {{}}",
                   PREFIX / "include")

    def test_a_program_built_with_mpichs_header_runs(self):
        program = self.build((TOP / "tests/launch/actor.c").read_text(), MPICH / "include")
        self.assertEqual(len(self.whole_job(self.output(mpiexec("-n", 3, program)))), 3)


@needs_mpich
class MpichAbi(Comparison, TestCase):
    library = "mpi"


@needs_mpich
@needs("mpicc_abi")
class StandardAbi(Comparison, TestCase):
    flags = ["-DMPI_ABI"]
    library = "mpi_abi"


class Exports(TestCase):
    def assert_only_mpi_names_and_the_caches_hook(self, library):
        text = self.output(run("nm", "-Dj", "--defined-only", PREFIX / "lib" / library))
        self.assertIn("MPI_Send", text.split())
        others = {name for name in text.split() if not re.match("P?MPI[RX]?_", name)}
        self.assertEqual(others, {"shmat"})

    def test_of_the_mpich_abi(self):
        self.assert_only_mpi_names_and_the_caches_hook("libmpi.so.12")

    @needs("mpicc_abi")
    def test_of_the_standard_abi(self):
        self.assert_only_mpi_names_and_the_caches_hook("libmpi_abi.so.1")
