"""What the module does in a process that the shim doesn't steer. Run on the fake libraries."""

import ctypes
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tunableshim as tunable


class WithoutPreload(unittest.TestCase):
    def test_the_error_gives_commands_that_work(self):
        program = [sys.executable, "-c", "import tunableshim; print(tunableshim.is_enabled())"]
        failed = subprocess.run(program, capture_output=True, text=True, check=False)
        self.assertIn("NotPreloadedError", failed.stderr)
        commands = [line for line in failed.stderr.splitlines() if line.endswith(shlex.join(program))]
        self.assertEqual(len(commands), 2)
        for command in commands:
            self.assertEqual(subprocess.check_output(command, shell=True, text=True), "True\n")

    def test_an_idle_copy_is_never_steered(self):
        ctypes.CDLL(tunable.library_path(), mode=ctypes.RTLD_LOCAL)
        self.assertFalse(tunable.is_interposed())
        with self.assertRaises(tunable.NotPreloadedError):
            tunable.disable()

    def test_the_command_has_the_modules_version(self):
        version = subprocess.check_output(["tunable", "--version"], text=True)
        self.assertEqual(version, f"tunable {tunable.__version__}\n")

    def test_tune_gemm_gives_each_configuration_and_the_environment(self):
        results, env = tunable.tune_gemm(16, 8, 2048, op="TN", tune_params={"splitk": [2, 4]})
        self.assertEqual(results[0]["kind"], "Default")
        self.assertEqual({result["splitk"] for result in results[1:]}, {2, 4})
        self.assertLess(env["best_config"]["time"], results[0]["time"])
        self.assertEqual((env["device_name"], env["problem_size"]), ("Fake H100", (16, 8, 2048)))

    def test_tune_gemm_keeps_a_winner_only_where_it_is_told_to(self):
        with tempfile.TemporaryDirectory() as folder:
            kept = Path(folder, "kept.csv")
            results, env = tunable.tune_gemm(64, 32, 48, "float16", strategy="heuristic", filename=kept)
            self.assertLessEqual(sum(result["kind"] == "Algorithm" for result in results), 8)
            self.assertIn(env["winner"]["kernel"], kept.read_text())
        self.assertFalse(Path("tunableshim_results.csv").exists())

    def test_tune_gemm_names_what_is_wrong(self):
        for arguments, cause in [
            ({"dtype": "fp7"}, "fp7"),
            ({"strategy": "lucky"}, "lucky"),
            ({"device": 5}, "5"),
        ]:
            with self.assertRaisesRegex(tunable.TunableError, cause):
                tunable.tune_gemm(8, 8, 8, **arguments)
