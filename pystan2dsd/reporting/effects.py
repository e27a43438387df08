"""The report's effects: the table that leads the Answer, and the section with the rest."""

import pandas as pd

from pystan2dsd import plots
from pystan2dsd.design.what_if import conditions
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.effects import SMALL_SHARE, wording
from pystan2dsd.fitting.effects.outcomes import slider_values
from pystan2dsd.fitting.summaries import named
from pystan2dsd.observations import RATING, TIME
from pystan2dsd.plots.covariates import between_people
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents
from pystan2dsd.words import estimates, fixed, level_label

_NUMERIC = [
    "From",
    "To",
    wording.CHANGE,
    "P(direction)",
    "Negligible within",
    "P(within)",
    "Prior sensitivity",
]


def leading_table(contents: Contents) -> list[page.Block]:
    """All that was asked of the leading fits, and what to beware of in it."""
    tables, cautions, notes = [], [], dict[str, None]()
    meanings: dict[str, None] = {}
    for name, fit in contents.leading.items():
        if len(asked := fit.asked_effects(contents.negligible_for(fit))):
            table = wording.in_words(fit.design, asked)
            table.insert(0, "Model", contents.label(name))
            tables.append(table)
            cautions += [
                f"{name}: " * (len(contents.leading) > 1) + text
                for text in wording.cautions(fit.design, asked)
            ]
            meanings |= dict.fromkeys(_meanings(fit, asked))
            notes |= dict.fromkeys(_how_to_read(fit, asked))
    if not tables:
        return []
    table = pd.concat(tables)
    title = f"Effects under {table.pop('Model').iloc[0]}" if len(tables) == 1 else "Effects"
    return [
        page.heading(title),
        _table(table, " ".join(notes)),
        page.cautions(cautions),
        page.bullets(meanings),
    ]


def _meanings(fit: Fit, asked: pd.DataFrame) -> list[str]:
    parameters = [
        each for name, each in fit.design.hierarchy.parameters.items() if name in set(asked["parameter"])
    ]
    return [f"With a higher {each.name}, {each.if_higher}." for each in parameters if each.if_higher]


def _how_to_read(fit: Fit, asked: pd.DataFrame) -> list[str]:
    design, on = fit.design, set(asked["parameter"])
    outcomes = on - design.hierarchy.parameters.keys()
    replayed, regressed = (set(), outcomes) if design.lessons else (outcomes, set())
    slider = slider_values(design) if RATING.column in replayed else None
    sentences = {
        "A finding is higher or lower if its 95% interval excludes 0, with no correction for the number of rows. "
        "Unclear does not mean that there is no effect: the evidence for that is under Effects. P(direction) is the "
        "probability of the change's likelier sign.": True,
        "Each predictor's effect is adjusted for the others.": len(design.hierarchy.predictor_names) > 1,
        "Parameters are those of the median participant.": on & design.hierarchy.parameters.keys(),
        "Outcomes are the means over participants that the model predicts for the same stimuli.": replayed,
        "Times leave out guesses and lapses.": TIME.column in replayed and design.hierarchy.has_contaminants,
        "Outcomes rest on no model: they are from linear regressions of the data.": regressed,
        "Times are capped at each person's 99th percentile.": TIME.column in regressed,
        "In an interaction, From and To are the first comparison's effect at the two ends of the last.": (
            asked["contrast"].str.contains("] × [", regex=False).any()
        ),
    }
    if slider is not None:
        sentences[
            "Mean confidence is the exception, and rests on no model: it is from a linear regression of the slider's "
            f"values, which run from {slider.min():g} to {slider.max():g}."
        ] = True
    return [text for text, applies in sentences.items() if applies]


def section(contents: Contents) -> list[page.Block]:
    def of_fit(name: str, fit: Fit) -> list[page.Block]:
        if not fit.design.hierarchy.predictors:
            return []
        asked, blocks = fit.asked_effects(contents.negligible_for(fit)), []
        if len(asked) and name in contents.leading:
            figure = page.figure(plots.effects({name: fit}), "The changes, with 95% intervals.")
            blocks += [
                _with_evidence(contents, fit, asked),
                figure,
                *_covariates(fit, set(asked["predictor"])),
            ]
        elif len(asked):
            doubt = "This is not the best predictor, and a model that fits worse can show effects that are not there."
            blocks.append(
                page.cautions([doubt] * (name in contents.fitted) + wording.cautions(fit.design, asked))
            )
            blocks.append(_table(wording.in_words(fit.design, asked)))
        return blocks + _conditions(fit) + _adjustments(fit)

    return contents.for_each(contents.fits, of_fit)


def _with_evidence(contents: Contents, fit: Fit, asked: pd.DataFrame) -> page.Block:
    table = wording.in_words(fit.design, asked).drop(columns=["From", "To", "P(direction)", "Finding"])
    leaning = [fixed([value], 0.1, 2)[0] for value in asked["prior_sensitivity"]]
    table = table.assign(**wording.negligible_ranges(fit.design, asked), **{"Prior sensitivity": leaning})
    given = ", unless it was given" * bool(contents.negligible_for(fit))
    caption = (
        "P(within) is the probability that the change lies within the range beside it. It is no p-value: only 0.95 or "
        "more is good evidence for no effect, and that finding is called negligible. The range is "
        f"{SMALL_SHARE} of the SD between participants in the row's own units{given}; --negligible sets another. "
        f"A prior sensitivity over {wording.LEANS_ON_PRIOR}, by power-scaling, means that it leans on the priors."
    )
    return _table(table, caption)


def _covariates(fit: Fit, predictors: set[str]) -> list[page.Block]:
    people, blocks = between_people(fit.design), []
    correlations = people.corr(numeric_only=True)
    for column in (name for name in map(str, people) if name in predictors):
        caption = (
            "A dot for each participant, and the fitted line with its 95% interval. Judge the evidence by the band. "
            "For a parameter, the dots are posterior means, which the model draws toward the line, so their scatter "
            "is no correlation to report. For an outcome they are observed means, and the band is that of the change "
            "from the predictor's mean or first level."
        )
        if len(people.columns) > 1:
            caption += " Only the line is adjusted for the other predictors, so the dots may slope otherwise."
        for other, r in correlations[column].drop(column).items() if column in correlations else ():
            caption += (
                f" Across participants, {column} correlates {page.with_minus(f'{r:.2f}')} with {other}."
            )
        figure = page.figure(plots.covariate(fit, column), caption)
        blocks += [page.heading(f"Participants against {column}"), figure]
    return blocks


def _conditions(fit: Fit) -> list[page.Block]:
    blocks = []
    for column in conditions(fit.design):
        rows, cells = fit.summary(by=column), {}
        for row in rows.itertuples():
            mean, lower, upper = estimates([row.mean, row.lower, row.upper], row.upper - row.lower)
            cells[named(fit.design, row.parameter, row.element), level_label(row.level)] = page.with_minus(
                f"{mean} ({lower} to {upper})"
            )
        table = pd.Series(cells).unstack(sort=False)
        caption = (
            "The median participant's, with 95% intervals. Judge a difference by its own interval among the effects, "
            "not by whether these overlap."
        )
        shown = page.table(
            table.reset_index(names="Parameter", allow_duplicates=True), caption, numeric=list(table)
        )
        blocks += [page.heading(f"Parameters by {column}"), shown]
    return blocks


def _adjustments(fit: Fit) -> list[page.Block]:
    # Without adjustments, the only unasked effects are those on the criteria, which only protect the others.
    if not fit.design.hierarchy.adjusted or not len(unasked := fit.effects().query("adjustment")):
        return []
    introduction = (
        "No formula asked for these. They are in the model so that a change in one parameter is not mistaken for "
        "one in another. One interval in twenty excludes 0 by chance, so the findings here allow for their number, by "
        "Bonferroni's rule. An interval that only just excludes 0 is therefore still unclear."
    )
    return [
        page.folded(
            "Adjustments", [page.paragraph(introduction), _table(wording.in_words(fit.design, unasked))]
        )
    ]


def _table(table: pd.DataFrame, caption: str = "") -> page.Block:
    """A model or a comparison is named only where it starts."""
    keys = list(table.columns.intersection(["Model", "Comparison"]))
    shown = table.assign(
        **{name: table[name].map(page.with_minus) for name in table.columns.intersection(_NUMERIC)}
    )
    shown.loc[table.duplicated(keys).to_numpy(), keys] = ""
    return page.table(shown, caption, numeric=_NUMERIC)
