"""No verdict or label of ours changes unseen.

nbval shows that the stored outputs are what the notebooks print, and this compares them with
our_verdicts.txt. After a change that you meant, run this file with Python to renew the list.
"""

import re
from pathlib import Path

from lemmaformer.evidence.suite.catalogue import find, read

LIST = Path(__file__).with_name("our_verdicts.txt")


def stored_verdicts():
    """Return each statement's verdict, its parts' labels, and whether it is true as printed."""
    lines = []
    for notebook in (notebook for notebook in find() if notebook.id):
        outputs = (o for cell in read(notebook.path).cells for o in cell.get("outputs", ()))
        printed = "".join(output.get("text", "") for output in outputs)
        *_, last = re.finditer(rf"^{notebook.id}: .*\n(    .*\n)+", printed, re.MULTILINE)
        lines += last[0].splitlines()
        lines += re.findall(r"^As printed: [^.]*", printed[last.end() :], re.MULTILINE)
    return "\n".join(lines) + "\n"


def test_the_verdicts_are_those_on_the_list():
    assert stored_verdicts() == LIST.read_text("utf-8"), f"To renew it: python {__file__}"


if __name__ == "__main__":
    LIST.write_text(stored_verdicts(), "utf-8")
