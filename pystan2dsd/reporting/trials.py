"""The report's account of the data."""

import pandas as pd

from pystan2dsd.data import Facts, facts
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents


def section(contents: Contents) -> list[page.Block]:
    each = {name: facts(fit.design.all_trials) for name, fit in (contents.whole | contents.fits).items()}
    distinct = [found for i, found in enumerate(each.values()) if found not in list(each.values())[:i]]
    blocks = []
    for found in distinct:
        if len(distinct) > 1:
            blocks.append(page.heading("For " + ", ".join(name for name in each if each[name] == found)))
        blocks += _described(found)

    notes: dict[str, list[str]] = {}
    for name, fit in contents.fits.items():
        for note in fit.design.notes:
            notes.setdefault(note, []).append(name)
    if notes:
        blocks.append(page.heading("Notes on the models"))
        blocks.append(page.bullets(f"{', '.join(names)}: {note}" for note, names in notes.items()))
    return blocks


def _described(found: Facts) -> list[page.Block]:
    columns = pd.DataFrame(found.columns, columns=["Role", "Column in the file", "How it was read"])
    blocks = [page.paragraph(found.headline + "."), page.table(columns.replace("", "none"))]
    if not found.left_out:
        blocks.append(page.paragraph("No rows were left out."))
    lists = {
        "Rows left out": found.left_out,
        "Trials kept with an empty cell": found.incomplete,
        "Participants to look at (all are kept)": found.odd,
        "Notes": found.notes,
    }
    for title, items in lists.items():
        if items:
            blocks += [page.heading(title), page.bullets(items)]
    return blocks
