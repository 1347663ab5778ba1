"""`verdicts.csv`: a row for each statement."""

import csv
import io
import re

from lemmaformer.evidence.site import labels
from lemmaformer.evidence.site.pages import Site


def verdicts_table(site: Site) -> str:
    """Write the table. It begins with the mark by which Excel knows UTF-8."""
    rows = [
        {
            "work": labels.collection(v.id),
            "id": v.id,
            "title": v.title,
            "verdict": v.verdict,
            "printed": v.printed or "",
            "caveat": v.caveat,
            "label": v.label or "",
            "notes": "; ".join(
                f"{', '.join(parts)}: {note}"
                for (_, note), parts in v.parts_by_label.items()
                if note
            ),
            "formal": v.formal.status if v.formal else "",
            "rests_on": v.rests_on_label or "",
            "controlled": str(v.controlled).lower(),
            "depends_on": "; ".join(v.depends_on),
            "errata": "; ".join(str(finding.number) for finding in site.touching(v.id)),
            "reason": v.reason,
        }
        for v in site.verdicts
    ]
    file = io.StringIO()
    csv.writer(file).writerows([rows[0], *(map(_as_text, row.values()) for row in rows)])
    return "\N{BYTE ORDER MARK}" + file.getvalue()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a cell as a formula."""
    return re.sub(r"^(?=[=+@-])", "'", " ".join(cell.split()))
