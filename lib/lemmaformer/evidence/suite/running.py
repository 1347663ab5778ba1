"""Running notebooks afresh, and collecting what they record."""

import json
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat.v4 import new_markdown_cell

from lemmaformer.errors import InputError
from lemmaformer.evidence.records import FORMAL_VARIABLE, RECORDS_VARIABLE, Record
from lemmaformer.evidence.suite.catalogue import Notebook, read
from lemmaformer.evidence.suite.forking import ForkServer
from lemmaformer.evidence.suite.kernel import execute, server_for
from lemmaformer.network.arguments import Progress
from lemmaformer.processes import job_count, threads

_HIDING = re.compile(
    r"skip-execution|raises-exception|nbval[-_](skip|ignore.output|raises.exception)", re.IGNORECASE
)
_CELL_MAGIC = re.compile(r"\s*(%%(?!time\b)\w+)")
_STORED = "**PyTorch is not installed here, so this guide shows its stored outputs.**"


@dataclass(frozen=True)
class Run:
    """A notebook with fresh outputs (None if unreadable), its record, and what went wrong."""

    notebook: Notebook
    document: Any
    record: Record
    problems: list[str]


def run_all(
    notebooks: Sequence[Notebook],
    jobs: int | None = None,
    progress: Progress | None = None,
    figures: Sequence[str] = (),
    formal: str = "auto",
) -> list[Run]:
    """Run notebooks, `jobs` at a time, each in a kernel of its own, and draw the `figures`."""
    # The theorems take longest, so they start first.
    queue = sorted(notebooks, key=lambda notebook: notebook.path.stem.startswith("lemma"))
    runs: dict[Notebook, Run] = {}
    report = progress or (lambda done, count: None)
    report(0, len(queue))
    workers = job_count(jobs)
    with server_for(len(queue)) as server, threads(workers) as submit:
        for future in as_completed([submit(run, each, figures, server, formal) for each in queue]):
            runs[future.result().notebook] = future.result()
            report(len(runs), len(queue))
    return [runs[notebook] for notebook in notebooks]


def run(
    notebook: Notebook,
    figures: Sequence[str],
    server: ForkServer | None = None,
    formal: str = "auto",
) -> Run:
    """Run one notebook. Its file is left as it is."""
    record = Record(notebook.id or notebook.place.stem)
    try:
        document = read(notebook.path)
    except InputError as error:
        return Run(notebook, None, record, [str(error)])
    if notebook.lacks_pytorch:
        document.cells.insert(1, new_markdown_cell(_STORED))
        return Run(notebook, document, record, [])
    problems = list(hidden_cells(document))
    for cell in document.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    with TemporaryDirectory() as folder:
        file = Path(folder, "records.jsonl")
        file.touch()

        def mark(index: int) -> None:
            with file.open("a", encoding="utf-8") as lines:
                print(json.dumps({"cell": index}), file=lines)

        try:
            variables = {RECORDS_VARIABLE: str(file)}
            variables |= {FORMAL_VARIABLE: formal} if formal != "auto" else {}
            execute(document, notebook.path.parent, variables, figures, mark, server)
        except CellExecutionError as error:
            problems.append(f"a cell raised {error.ename}: {error.evalue}")
        except (CellTimeoutError, DeadKernelError):
            problems.append("a cell did not finish")
        records = _records(file)
    if len(records) > 1:
        problems.append("the notebook declares more than one statement")
    if records:
        record = records[0]
    if notebook.id and record.id != notebook.id:
        problems.append(f"the notebook of {notebook.id} declares {record.id}")
    return Run(notebook, document, record, problems)


def _records(file: Path) -> list[Record]:
    """Read the last state of each statement, with the cell that made each claim and erratum."""
    states: dict[int, dict[str, Any]] = {}
    cells: dict[tuple[int, str, int], int | None] = {}
    cell = None
    for line in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        cell = line.get("cell", cell)
        if "record" in line:
            states[line["key"]] = line["record"]
            for kind in ("claims", "errata"):
                for index, entry in enumerate(line["record"][kind]):
                    entry["cell"] = cells.setdefault((line["key"], kind, index), cell)
    return list(map(Record.from_json, states.values()))


def hidden_cells(document: Any) -> Iterator[str]:
    """Name each cell that is marked to be skipped, to be allowed to fail, or not to be compared."""
    for number, cell in enumerate(document.cells, start=1):
        if cell.cell_type == "code":
            comments = [line for line in cell.source.splitlines() if line.lstrip().startswith("#")]
            marks = " ".join([*cell.metadata.get("tags", ()), *comments])
            if found := _HIDING.search(marks) or _CELL_MAGIC.match(cell.source):
                yield f"cell {number} is skipped or hidden by {found[0].strip()}"
