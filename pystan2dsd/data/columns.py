"""Which column plays which role."""

import re

from pystan2dsd.data.cells import Cells, name_key, name_words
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
    "task": [],
}
# Tried next. Doubtful names stay out: conf can be conflict, and stim a condition.
_ALSO = {
    "participant": ["participant_id", "subject", "subject_id", "subj", "subj_id", "sub"],
    "response": ["choice"],
    "rating": ["confidence_rating"],
    "rt": ["response_time", "reaction_time", "rt_ms", "rt_s"],
    "confidence_rt": ["confidence_rt_ms", "confidence_rt_s"],
}
_TIME, _UNIT = "(rt|time|latency|(reaction|response)time)", "(in)?(ms|msec|milliseconds|s|sec|secs|seconds)?"
_CHOICE, _RATING = "(dec|decision|choice|resp|response|reaction)", "(conf|confidence|rating)"
# Tried last, and only where a single column fits.
_PATTERNS = {
    "rt": f"(rt|{_CHOICE}{_TIME}|{_TIME}{_CHOICE}){_UNIT}",
    "confidence_rt": f"({_RATING}{_TIME}|{_TIME}{_RATING}){_UNIT}",
}
_PERSON = (
    "(participant|subject|subj|sub|sbj|pp|ppt|ppn|vp|vpn|person|observer|proband|sujet|worker|prolific|user)"
    "(private|public)?(id|pid|nr|no|num|number|code|name|idx|index)?|pid|sid|id"
)
OUTCOMES = ("response", "correct", "rating", "rt", "confidence_rt")
RATING_ROLES = ("rating", "confidence_rt")


def option_for(role: str) -> str:
    return "confidence" if role == "rating" else role


def expected_names(options: DataOptions) -> set[str]:
    """The keys of every name that marks a row as the header."""
    names = [name for usual in (*_USUAL.values(), *_ALSO.values()) for name in usual]
    return {name_key(name) for name in [*names, *_given(options).values()]}


def may_name_people(column: str, options: DataOptions) -> bool:
    key = name_key(column)
    return key == name_key(options.participant or "participant") or bool(re.fullmatch(_PERSON, key))


def has_word(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in name_words(name))


def find_participant(cells: Cells, options: DataOptions) -> str | None:
    if options.participant is not None:
        return cells.column(options.participant)
    taken = {name_key(name) for name in [*_given(options).values(), *options.ignore]}
    free = [column for column in cells.text if name_key(column) not in taken]
    return _by_name(free, "participant") or _likely_participant(
        cells, [c for c in free if may_name_people(c, options)]
    )


def find_columns(
    cells: Cells, participant: str | None, covariates: list[str], options: DataOptions
) -> dict[str, str]:
    """The column of each role that the file has. A covariate gets a role only if the user gives it one."""
    columns = {role: cells.column(name) for role, name in _given(options).items()}
    if participant:
        columns["participant"] = participant
    # Rating rows may keep their rating and time in the columns that the trials use for theirs.
    own = {role: columns[role] for role in columns if not (options.rating_rows and role in RATING_ROLES)}
    for role, column in own.items():
        if others := [other for other in own if other != role and own[other] == column]:
            raise InputError(f"Column '{column}' cannot be both the {role} and the {others[0]}.")
    taken = {*own.values(), *covariates, *map(cells.column, options.ignore)}
    free = [column for column in cells.text if column not in taken]
    for role in [role for role in _USUAL if role not in columns and role != "participant"]:
        if found := _by_name(free, role):
            columns[role] = found
    _check_enough(columns, cells, options)
    return {role: columns[role] for role in _USUAL if role in columns}


def _by_name(columns: list[str], role: str) -> str | None:
    found = _named(columns, _USUAL[role]) or _named(columns, _ALSO.get(role, []))
    if len(found) > 1:
        raise _several(role, found)
    if not found and role in _PATTERNS:
        found = [column for column in columns if re.fullmatch(_PATTERNS[role], name_key(column))]
    return found[0] if len(found) == 1 else None


def _likely_participant(cells: Cells, columns: list[str]) -> str | None:
    ids = {name: cells.filled(name).dropna() for name in columns}
    # An id that is given once a person, or once a trial, does not say whose each row is.
    found = [name for name, text in ids.items() if len(text) >= 2 * text.nunique() > 0]
    for name in [name for name in found if name_key(name) == "id"]:
        # A bare id may be a trial's, which has few rows, or an item's, whose rows are scattered.
        runs = ids[name].ne(ids[name].shift()).sum()
        if len(ids[name]) < 5 * runs:
            found.remove(name)
            if (
                not found
                and len(ids[name]) >= 5 * ids[name].nunique()
                and cells.origin["part"].nunique() == 1
            ):
                raise InputError(
                    f"Column '{name}' may hold the participants, but its values are scattered over the rows. If it "
                    f"does, name it with {option('participant')}; if not, set it aside with {option('ignore')}."
                )
    # Of columns that agree, any will do; one that never changes yields to one that does.
    varying = [name for name in found if ids[name].nunique() > 1] or found[:1]
    if len(varying) > 1 and len(cells.text[varying].drop_duplicates()) > min(cells.text[varying].nunique()):
        raise _several("participant", varying)
    return varying[0] if varying else None


def _several(role: str, found: list[str]) -> InputError:
    return InputError(
        f"Several columns could be the {role}: {listing(found)}. Choose one with {option(option_for(role))}."
    )


def _check_enough(columns: dict[str, str], cells: Cells, options: DataOptions) -> None:
    def lacking(problem: str) -> InputError:
        return InputError(f"{problem} The columns are: {listing(cells.likely_first(), 30)}.")

    for name in ("bipolar", "rating_levels", "rating_range", "rating_rows", "bins", "binning"):
        if getattr(options, name) and "rating" not in columns:
            raise lacking(f"{option(name)} needs ratings. Name them with {option('confidence')}.")
    if options.blank_accuracy and "correct" not in columns:
        raise lacking(f"{option('blank_accuracy')} needs accuracy. Name it with {option('correct')}.")
    if not ("response" in columns or "correct" in columns or options.bipolar):
        raise lacking(
            f"No column of responses or of accuracy was found. Name one with {option('response')} "
            f"or {option('correct')}."
        )


def _given(options: DataOptions) -> dict[str, str]:
    return {role: name for role in _USUAL if (name := getattr(options, option_for(role))) is not None}


def _named(columns: list[str], names: list[str]) -> list[str]:
    return [column for column in columns if name_key(column) in map(name_key, names)]
