"""The cells that a reader has run in this kernel, and which of them must run again.

A kernel never sees the notebook. It sees runs of text, each with its cell's ID if the front end
sends one, as JupyterLab does. The rule asks nothing about what that text computes:

    Once a cell runs again, every cell that first ran after it must run again before a verdict.

That takes cells to stand in the order of their first runs. Two kinds of cell may stand elsewhere:
one that was added after a verdict, and an edit of one that ran before this module was imported,
which comes with an ID never seen. So the notebook's variables are compared before and after each
run. If such a cell has changed one, that counts as running again the cell that made the variable.
"""

import ast
import pickle
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any


@dataclass(eq=False)
class NotebookCell:
    """A cell as it last ran, with the variables that it was the first to set.

    An `early` cell ran before cells were followed, and a `late` one first ran after a verdict.
    """

    id: str | None
    source: str = ""
    early: bool = False
    late: bool = False
    run: int = 0
    stale: bool = False
    makes: set[str] = field(default_factory=set)

    @property
    def words(self) -> set[str]:
        """All that might be the name of a variable in its text."""
        return set(re.findall(r"\w+", self.source))


class Session:
    """The cells of one kernel. Outside a kernel, the whole program is one cell.

    `revising` says that the notebook has been through once. `blind` says that a person is at a
    front end which sends no IDs, where an edited cell looks like a new one.
    """

    def __init__(self, namespace: Mapping[str, Any] | None = None) -> None:
        self.current = NotebookCell(None)
        self.cells = [self.current]
        self.revising = self.blind = False
        self._namespace = {} if namespace is None else namespace
        self._before: dict[str, tuple[Any, bytes | None]] = {}
        self._outdated: list[NotebookCell] = []
        self._statements: set[str] = set()
        self._edited = self._repeated = False

    def start(self, source: str, id: str | None, deleted: tuple[str, ...] = ()) -> None:
        """Note that a cell starts to run, and which cells were deleted since the last one."""
        for gone in [cell for cell in self.cells if cell.id in deleted]:
            self._outdate_after(gone)
            self.cells.remove(gone)
        known = [cell for cell in self.cells if id and cell.id == id]
        known += [cell for cell in self.cells if cell.id is None and cell.source == source]
        self._repeated |= bool(known and source)
        if not known:
            known.append(NotebookCell(id, late=self.revising))
            self.cells += known
        cell = self.current = known[0]
        self._outdated = []
        self._edited = cell.source != source
        if self._edited and cell.run:
            self._gather(cell, _borrowed(source) - _borrowed(cell.source))
        cell.id, cell.source, cell.run, cell.stale = id, source, cell.run + 1, False
        self._outdated = self._outdate_after(cell)
        self._before = self._variables()

    def finish(self) -> None:
        """Note what the cell that has just run did to the notebook's variables."""
        cell, before, after = self.current, self._before, self._variables()
        cell.makes |= after.keys() - before.keys()
        self._before = {}
        changed = {name for name in before if not _same(before[name], after.get(name))}
        above = self.cells[: self.cells.index(cell)]
        maker = next((m for m in above if m.makes & changed and (cell.late or m.early)), None)
        if maker and self._edited:
            self._outdate_after(maker)
            cell.stale = False
            versions = (m for m in above if m.id is None and m.makes and m.makes <= changed)
            if cell.id is None and (old := next(versions, None)):
                self.replace(old, by=cell)

    def move(self, cell: NotebookCell, before: NotebookCell) -> None:
        """Learn where a cell stands."""
        self.cells.remove(cell)
        self.cells.insert(self.cells.index(before), cell)
        cell.stale &= cell not in self._outdated

    def replace(self, old: NotebookCell, by: NotebookCell) -> None:
        """Learn that a cell which seemed new is an edit of one whose ID is not known."""
        self.move(by, before=old)
        self.cells.remove(old)
        by.makes |= old.makes
        by.early = old.early
        self._outdate_after(by)

    def declare(self, statement: str) -> None:
        """Note a statement. After another one's verdict, the notebook was only going on."""
        if statement not in self._statements and self.revising and not self._repeated:
            self.revising = False
            for cell in self.cells:
                cell.late = cell.stale = False
        self._statements.add(statement)

    def ask_verdict(self, recording: set[NotebookCell]) -> NotebookCell | None:
        """Return the first cell that must run again before some cells' records can be believed."""
        self.revising = True
        if not self._edited:  # To ask again changes nothing for the cells that were added below.
            for cell in self._outdated:
                cell.stale = False
        last = max(map(self.cells.index, recording), default=-1)
        return next((cell for cell in self.cells[: last + 1] if cell.stale), None)

    def _outdate_after(self, cell: NotebookCell) -> list[NotebookCell]:
        fresh = [each for each in self.cells[self.cells.index(cell) + 1 :] if not each.stale]
        for each in fresh:
            each.stale = True
        return fresh

    def _gather(self, cell: NotebookCell, names: set[str]) -> None:
        """If an edit uses a variable that a later cell made, that cell was put in above."""
        for later in self.cells[self.cells.index(cell) + 1 :]:
            if later.makes & names and self.cells.index(later) > self.cells.index(cell):
                self.move(later, before=cell)
                self._gather(later, _borrowed(later.source))

    def _variables(self) -> dict[str, tuple[Any, bytes | None]]:
        """Return each variable's object, and its content where a change in place would count."""
        watched = {n for cell in self.cells if self.current.late or cell.early for n in cell.makes}
        watched &= self.current.words
        return {
            name: (value, _content(value) if name in watched else None)
            for name, value in self._namespace.items()
            if not _IPYTHONS.fullmatch(name)
        }


_IPYTHONS = re.compile(r"_+|_i+|_i?\d+|_[iod]h|__\w+__|In|Out")
"""The names under which IPython keeps its history."""


@cache
def session() -> Session:
    """Return the session of this process, which from now on follows its kernel if it has one."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return Session()
    found = Session(shell.user_ns)

    def start(source: str) -> None:
        request = shell.get_parent() if hasattr(shell, "get_parent") else {}
        about = request.get("metadata", {})
        found.blind = "cellId" not in about and request.get("content", {}).get("allow_stdin", False)
        found.start(source.rstrip(), about.get("cellId"), tuple(about.get("deletedCells", ())))

    *earlier, running = shell.history_manager.input_hist_raw
    unclaimed = set(shell.user_ns)
    for source in earlier:
        found.start(source.rstrip(), None)
        found.current.early = True
        found.current.makes |= found.current.words & unclaimed
        unclaimed -= found.current.words
    start(running)
    found.current.makes |= found.current.words & unclaimed
    shell.events.register("pre_run_cell", lambda info: start(info.raw_cell))
    shell.events.register("post_run_cell", lambda result: found.finish())
    return found


def _borrowed(source: str) -> set[str]:
    """Return the names that a text uses and binds nowhere."""
    with suppress(SyntaxError):
        nodes = list(ast.walk(ast.parse(source)))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
        bound |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        return {name.id for name in names} - bound
    return set()


def _content(value: Any) -> bytes | None:
    """Return an object's state. Ours are immutable, but for statements, which are meant to grow."""
    if not type(value).__module__.startswith("lemmaformer."):
        with suppress(Exception):  # What cannot be pickled is known by its identity alone.
            return pickle.dumps(value)
    return None


def _same(old: tuple[Any, bytes | None], new: tuple[Any, bytes | None] | None) -> bool:
    return new is not None and old[0] is new[0] and old[1] == new[1]
