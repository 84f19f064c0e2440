"""libFuzzer on each parser, for a fixed number of seeded runs."""

from tests import support

BASE = ["core/base/memory.c"]


@support.slow
class Fuzz(support.TestCase):
    def fuzz(self, target, *sources, seeds=(), leaks=True):
        program = self.scratch / target
        self.output(support.run(
            "clang", "-O1", "-g", "-fsanitize=fuzzer,address,undefined",
            "-fno-sanitize-recover=all", "-D_GNU_SOURCE", "-I.", "-Iinclude", f"-I{support.BUILD}",
            f"tests/fuzz/{target}.c", *BASE, *sources, "-o", program, cwd=support.TOP, timeout=120))
        (self.scratch / "corpus").mkdir()
        for number, seed in enumerate(seeds):
            (self.scratch / "corpus" / str(number)).write_bytes(seed)
        result = support.run(program, "-seed=1", "-runs=200000", "-close_fd_mask=2", "corpus",
                             env={"ASAN_OPTIONS": f"detect_leaks={int(leaks)}"}, cwd=self.scratch,
                             timeout=300, errors="replace")
        self.assertEqual(result.returncode, 0, result.stderr[-3000:])

    def test_settings_and_pmi(self):
        self.fuzz("texts", "core/base/log.c", "core/base/settings.c", "core/job/mapping.c",
                  "core/job/pmi_line.c",
                  seeds=[b"64KiB", b"cmd=get rc=0 key=a", b"(vector,(0,2,4),(2,1,3))"])

    def test_hostfiles(self):
        self.fuzz("hosts", "core/base/log.c", "tools/mpiexec/hosts.c", "tools/mpiexec/buffer.c",
                  seeds=[b"a:2,b:10", b"a slots=2 # c\r\nb:4\n"], leaks=False)

    def test_launcher_framing(self):
        self.fuzz("link", "core/base/log.c", "tools/mpiexec/link.c", "tools/mpiexec/loop.c",
                  "tools/mpiexec/buffer.c")

    def test_tcp_framing(self):
        self.fuzz("tcp", "transports/tcp/stream.c", "transports/tcp/exposed.c")
