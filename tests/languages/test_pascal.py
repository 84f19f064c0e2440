"""The Free Pascal unit."""

from tests.languages import clients
from tests.support import PREFIX, TOP, mpiexec, needs


@needs("mpifpc")
class Pascal(clients.TestCase):
    def compiled(self, source):
        return self.build(PREFIX / "bin/mpifpc", f"-FU{self.scratch}", TOP / source)

    def test_example(self):
        program = self.compiled("examples/pi.pas")
        self.assertEqual(self.lines("-n", 3, program), ["pi is about 3.1415926536"])

    def test_text_is_not_held_back(self):
        result = mpiexec(self.compiled("tests/languages/last_words.pas"))
        self.assert_fails(result, 3, "no answer")
        self.assertEqual(result.stdout, "Name? ")

    def test_reductions_with_traps_on(self):
        program = self.compiled("tests/languages/reductions.pas")
        for layout in (["-n", 3], ["--launcher", "local", "-hosts", "a:2,b:1"]):
            with self.subTest(layout):
                self.assertEqual(self.lines(*layout, program), ["Tern"])
