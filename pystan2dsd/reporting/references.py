"""Citations in a methods paragraph, and the same works as a list and as BibTeX."""

import tomllib
from importlib.resources import files

REFERENCES = tomllib.loads(files(__package__).joinpath("references.toml").read_text(encoding="utf-8"))
# LaTeX has no such letters, even in a file in UTF-8.
_FOR_LATEX = str.maketrans({"′": "$'$", "&": r"\&"})


class Citations:
    """Call it with keys of references.toml. It remembers what was cited."""

    def __init__(self) -> None:
        self._cited: set[str] = set()

    def __call__(self, *keys: str) -> str:
        """In brackets, after a space. Any other text, as from a user's own model, stands as it is."""
        self._cited |= set(keys) & REFERENCES.keys()
        return f" ({'; '.join(map(_in_text, keys))})" if keys else ""

    def listed(self) -> list[str]:
        return [_in_full(REFERENCES[key]) for key in sorted(self._cited)]

    def bibtex(self) -> str:
        entries = []
        for key in sorted(self._cited):
            fields = REFERENCES[key] | {
                "title": "{" + REFERENCES[key]["title"].replace("R̂", r"$\widehat{R}$") + "}"
            }
            lines = [
                f"  {name} = {{{text.translate(_FOR_LATEX)}}},"
                for name, text in fields.items()
                if name != "type"
            ]
            entries.append("\n".join([f"@{fields['type']}{{{key},", *lines, "}\n"]))
        return "\n".join(entries)


def _in_text(key: str) -> str:
    if key not in REFERENCES:
        return key
    names = [author.split(",")[0] for author in REFERENCES[key]["author"].split(" and ")]
    return f"{' & '.join(names) if len(names) < 3 else names[0] + ' et al.'}, {REFERENCES[key]['year']}"


def _in_full(entry: dict[str, str]) -> str:
    issue = entry.get("volume", "") + f"({entry.get('number')})" * ("number" in entry)
    where = [
        entry.get("journal") or entry.get("booktitle"),
        issue,
        entry.get("pages"),
        entry.get("publisher"),
    ]
    return (
        f"{entry['author'].replace(' and ', ', ')} ({entry['year']}). {entry['title']}. "
        f"{', '.join(filter(None, where)).replace('--', '–')}."
        + f" doi:{entry.get('doi')}"
        * ("doi" in entry)
    )
