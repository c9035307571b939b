"""The control functions. Run under the preload, on the fake libraries."""

import inspect
import os
import tempfile
import unittest
from pathlib import Path

import tunableshim as tunable
from job import multiply


class Control(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        tunable.set_filename(self.folder / "results.csv")

    def reason_of(self, n):
        before = tunable.get_stats()["reasons"]
        multiply(n)
        (reason,) = (name for name, calls in tunable.get_stats()["reasons"].items() if calls > before[name])
        return reason

    def test_signatures_have_the_defaults_of_a_cuda_tunable_module(self):
        for function, defaults in [
            (tunable.enable, {"val": True}),
            (tunable.tuning_enable, {"val": True}),
            (tunable.record_untuned_enable, {"val": True}),
            (tunable.read_file, {"filename": None}),
            (tunable.set_filename, {"filename": inspect.Parameter.empty, "insert_device_ordinal": False}),
        ]:
            parameters = inspect.signature(function).parameters
            self.assertEqual({name: each.default for name, each in parameters.items()}, defaults)

    def test_switches_steer_the_next_product(self):
        tunable.disable()
        self.assertIs(tunable.is_enabled(), False)
        self.assertEqual(self.reason_of(8), "disabled")
        tunable.enable()
        tunable.tuning_enable(False)
        self.assertEqual(self.reason_of(8), "tuning_off")
        tunable.tuning_enable()
        self.assertEqual(self.reason_of(8), "winner")

    def test_results_and_files(self):
        multiply(16)
        op, _, kernel, time_ms = next(row for row in tunable.get_results() if " n=16 " in row[1])
        self.assertEqual(op, "Gemm_fp32_TN")
        self.assertGreater(time_ms, 0)
        self.assertIn(("SM_COUNT", "132"), tunable.get_validators())
        self.assertIs(tunable.write_file(), True)
        self.assertIn(kernel, Path(tunable.get_filename()).read_text())
        self.assertIs(tunable.read_file(), True)
        self.assertIs(tunable.read_file(self.folder / "absent.csv"), False)
        self.assertIn("absent.csv", tunable.last_error())

    def test_a_block_restores_options_even_after_an_error(self):
        with self.assertRaises(KeyError), tunable.options(numerics="bitwise", max_tuning_samples=3):
            self.assertEqual(tunable.get_max_tuning_iterations(), 3)
            raise KeyError
        self.assertEqual(tunable.get_max_tuning_samples(), 100)
        self.assertEqual(tunable.get_option_source("numerics"), "default")

    def test_failures_raise_with_the_librarys_reason(self):
        with self.assertRaisesRegex(tunable.OptionError, "fastest"):
            tunable.set_option("search", "fastest")
        with self.assertRaisesRegex(tunable.OptionError, "min_gain"):
            tunable.get_option("mingain")
        for limit in (-1, 2**40):
            with self.assertRaises(tunable.OptionError):
                tunable.set_max_tuning_duration(limit)
        with tunable.options(filename=""), self.assertRaisesRegex(tunable.TunableError, "no results file"):
            tunable.write_file()

    def test_what_is_tuned_from_a_file_applies_at_once(self):
        untuned = self.folder / "untuned.csv"
        with tunable.options(tuning=False, record_untuned=True, untuned_filename=untuned):
            self.assertEqual(self.reason_of(24), "tuning_off")
            tunable.tune_gemm_in_file(untuned, search="heuristic")
            self.assertEqual(self.reason_of(24), "winner")

    def test_one_version_and_one_copy(self):
        self.assertEqual(tunable.get_stats()["version"], tunable.__version__)
        self.assertTrue(os.path.samefile(tunable.library_path(), os.environ["LD_PRELOAD"].split(":")[-1]))
