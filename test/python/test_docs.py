"""Runs the manual's examples on the fake libraries, each page in a folder of its own.

`train.py` and `serve.py` are job.py. A block after a line `<!-- needs ... -->` is left out.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- needs [^\n]*-->\n)?```(\w*)\n(.*?)```", re.DOTALL)


def command_for(language, code, folder):
    prefix = Path(shutil.which("tunable")).parents[1]
    if language == "python":
        (folder / "example.py").write_text(code)
        return "tunable run -- python example.py"
    if language == "c":
        (folder / "example.c").write_text(code)
        return f"cc example.c -I'{prefix}/include' -L'{prefix}/lib' -Wl,-rpath,'{prefix}/lib' -ltunableshim && ./a.out"
    return code if language == "sh" else None


class Manual(unittest.TestCase):
    def run_page(self, page, folder):
        for name in ("train.py", "serve.py"):
            shutil.copy(Path(__file__).with_name("job.py"), folder / name)
        (folder / "python").symlink_to(sys.executable)
        environment = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}
        ran = 0
        for needs, language, code in BLOCK.findall(page.read_text()):
            command = None if needs else command_for(language, code, folder)
            if command:
                ran += 1
                done = subprocess.run(
                    ["bash", "-ec", command],
                    cwd=folder,
                    env=environment,
                    capture_output=True,
                    text=True,
                    check=False,
                )
                self.assertEqual(done.returncode, 0, f"{code}\n{done.stderr}")
        return ran

    def test_examples_run(self):
        ran = 0
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                ran += self.run_page(page, Path(folder))
        self.assertGreaterEqual(ran, 11)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                        self.assertIn(
                            anchor, [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
                        )
