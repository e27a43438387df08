"""Which column plays which role."""

from pystan2dsd.data.cells import Cells, name_key
from pystan2dsd.data.options import DataOptions, option
from pystan2dsd.errors import InputError, listing

# Ours, the Confidence Database's, Space Observer's and HDDM's.
_USUAL = {
    "participant": ["participant", "subj_idx"],
    "stimulus": ["stimulus", "signal"],
    "strength": ["strength", "stimulus_intensity"],
    "difficulty": [],
    "response": ["response"],
    "correct": ["correct", "accuracy"],
    "rating": ["rating", "confidence"],
    "rt": ["rt", "rt_dec", "rt_decconf"],
    "confidence_rt": ["confidence_rt", "rt_conf"],
}
# Tried next. Doubtful names stay out: conf can be conflict, stim a condition, and id a trial's.
_ALSO = {
    "participant": ["participant_id", "subject", "subject_id", "subj", "subj_id", "sub"],
    "response": ["choice"],
    "rating": ["confidence_rating"],
    "rt": ["response_time", "reaction_time", "rt_ms", "rt_s"],
    "confidence_rt": ["confidence_rt_ms", "confidence_rt_s"],
}
OUTCOMES = ("response", "correct", "rating", "rt", "confidence_rt")


def option_for(role: str) -> str:
    return "confidence" if role == "rating" else role


def expected_names(options: DataOptions) -> set[str]:
    """The keys of every name that marks a row as the header."""
    names = [name for usual in (*_USUAL.values(), *_ALSO.values()) for name in usual]
    return {name_key(name) for name in [*names, *_given(options).values()]}


def participant_names(options: DataOptions) -> set[str]:
    names = [*_USUAL["participant"], *_ALSO["participant"], options.participant or "participant"]
    return set(map(name_key, names))


def find_columns(cells: Cells, options: DataOptions) -> dict[str, str]:
    """The column of each role that the file has."""
    columns = {role: cells.column(name) for role, name in _given(options).items()}
    for role, column in columns.items():
        if others := [other for other in columns if other != role and columns[other] == column]:
            raise InputError(f"Column '{column}' cannot be both the {role} and the {others[0]}.")
    taken = {*columns.values(), *map(cells.column, options.ignore)}
    free = [column for column in cells.text if column not in taken]
    for role in [role for role in _USUAL if role not in columns]:
        found = _named(free, _USUAL[role]) or _named(free, _ALSO.get(role, []))
        if len(found) > 1:
            raise InputError(
                f"Several columns could be the {role}: {listing(found)}. "
                f"Choose one with {option(option_for(role))}."
            )
        if found:
            columns[role] = found[0]
    _check_enough(columns, cells, options)
    return {role: columns[role] for role in _USUAL if role in columns}


def _check_enough(columns: dict[str, str], cells: Cells, options: DataOptions) -> None:
    available = f"The columns are: {listing(cells.text.columns, 30)}."
    for name in ("bipolar", "rating_levels", "rating_range", "bins", "binning"):
        if getattr(options, name) and "rating" not in columns:
            raise InputError(
                f"{option(name)} needs ratings. Name them with {option('confidence')}. {available}"
            )
    if not ("response" in columns or "correct" in columns or options.bipolar):
        raise InputError(
            f"No column of responses or of accuracy was found. Name one with {option('response')} "
            f"or {option('correct')}. {available}"
        )


def _given(options: DataOptions) -> dict[str, str]:
    return {role: name for role in _USUAL if (name := getattr(options, option_for(role))) is not None}


def _named(columns: list[str], names: list[str]) -> list[str]:
    return [column for column in columns if name_key(column) in map(name_key, names)]
