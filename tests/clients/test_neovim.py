"""`sage lsp` under headless Neovim, set up with the very lines that the manual gives."""

import os
import re
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

import pynvim

import repository

MANUAL = Path(__file__).parents[2] / "docs/editors.md"
GIVE_UP_SECONDS = 300


class NeovimTest(unittest.TestCase):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="sage nvim "))).resolve()
        self.root = folder / "shop"
        repository.create(self.root)
        (folder / "init.lua").write_text(re.findall(r"```lua\n(.*?)```", MANUAL.read_text(), re.DOTALL)[0])
        path = f"{Path(repository.SAGE).parent}{os.pathsep}{os.environ['PATH']}"
        self.enterContext(mock.patch.dict(os.environ, PATH=path, XDG_STATE_HOME=str(folder)))
        command = ["nvim", "--clean", "--embed", "--headless", "-n", "-u", str(folder / "init.lua")]
        self.editor = pynvim.attach("child", argv=command)
        self.addCleanup(self.editor.close)
        self.editor.exec_lua("vim.cmd.edit(vim.fn.fnameescape(...))", str(self.root / "src/lib.rs"))
        self.wait_until(lambda: self.editor.exec_lua("return #vim.lsp.get_clients({ bufnr = 0 })"), 1, "attaching")

    def wait_until(self, look, wanted, what):
        end = time.monotonic() + GIVE_UP_SECONDS
        while look() != wanted and time.monotonic() < end:
            time.sleep(0.05)
        self.assertEqual(look(), wanted, what)

    def definitions(self):
        params = {
            "textDocument": {"uri": (self.root / "src/lib.rs").as_uri()},
            "position": {"line": 1, "character": self.editor.current.buffer[1].index("price(")},
        }
        ask = "return vim.lsp.get_clients()[1]:request_sync(...)"
        while "still " in str(reply := self.editor.exec_lua(ask, "textDocument/definition", params, 60_000)):
            pass
        return [(each["uri"], each["range"]["start"]["line"] + 1) for each in reply["result"]]

    def shown_errors(self):
        return [each.get("code") for each in self.editor.exec_lua("return vim.diagnostic.get(0)")]

    def test_every_change_is_seen(self):
        for step in repository.steps(self.root):
            wanted = [((self.root / step.definition[0]).as_uri(), step.definition[1])] if step.definition else []
            self.assertEqual(self.definitions(), wanted, step.name)
            self.wait_until(self.shown_errors, step.errors, step.name)

    def test_unsaved_edits_are_checked(self):
        self.editor.current.buffer.append('const A: (&str, u8) = ("🦀", true);')
        self.wait_until(self.shown_errors, ["E0308"], "an unsaved error")
        self.editor.command("$substitute/true/1/")
        self.wait_until(self.shown_errors, [], "its mending")
