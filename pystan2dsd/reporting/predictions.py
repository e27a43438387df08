"""The report's predictive checks: where each model misfits, in words and in pictures."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pystan2dsd import plots
from pystan2dsd.checks import checks_of, split_checks
from pystan2dsd.checks.splits import model_splits
from pystan2dsd.errors import listing
from pystan2dsd.fitting import Fit
from pystan2dsd.models.outcomes import contaminant_probability
from pystan2dsd.models.protocols import HasTrialParameters
from pystan2dsd.observations import TIME
from pystan2dsd.reporting import misfits, page
from pystan2dsd.reporting.contents import Contents

# Each statistic's title, plot and caption.
_PLOTS: dict[str, tuple[str, Callable[..., Figure], str]] = {
    "learning": (
        "Learning",
        plots.learning_curve,
        "Each replicate makes its own choices, and learns from their outcomes. An outcome that the data lack is drawn "
        "from those that the same option gave on nearby trials.",
    ),
    "learning_rating": (
        "Confidence during learning",
        partial(plots.learning_curve, of="ratings"),
        "The mean rating in the same replicates. The lowest level of the scale is 1.",
    ),
    "psychometric": (
        "Choices",
        plots.psychometric,
        "Choices against the stimulus, over all participants. More than eight strengths are binned.",
    ),
    "ratings_by_accuracy": (
        "Ratings",
        plots.ratings_by_accuracy,
        "How each kind of trial is rated. Here and below, the lowest level of the scale is 1.",
    ),
    "folded_x": (
        "Folded X",
        plots.folded_x,
        "Mean rating against strength. In a folded X, it rises for correct trials and falls for errors.",
    ),
    "meta_i": (
        "Meta-I",
        plots.meta_i,
        "What ratings tell of accuracy. Meta-I is too high in short experiments, so the data stand beside "
        "replicates of the same length, not beside the model's exact value.",
    ),
    "times_by_response": (
        "Time distributions",
        plots.time_distributions,
        "The times of each response, one upward and one downward. Very slow trials lie beyond the axis.",
    ),
    "time_quantiles": (
        "Time quantiles",
        plots.quantile_probability,
        "The 10%, 30%, 50%, 70% and 90% quantiles of the times at each strength, over all participants.",
    ),
    "omissions": (
        "Unanswered trials",
        plots.omissions,
        "The share of trials without a response at each strength.",
    ),
    "confidence_by_time": (
        "Confidence against time",
        plots.confidence_by_time,
        "Mean rating from each participant's fastest trials to their slowest.",
    ),
    "rating_times_by_rating": (
        "Time of each rating",
        plots.rating_times,
        "The median time from the choice to each level of rating, over all participants.",
    ),
    "rating_times_by_accuracy": (
        "Distributions of the ratings' times",
        partial(plots.rating_times, by="accuracy"),
        "The time from the choice to the rating, for one kind of trial upward and the other downward.",
    ),
}


def section(contents: Contents) -> list[page.Block]:
    introduction = (
        "Each model replayed the same trials many times, each time with another draw of its "
        "parameters. Dots are the data, and bands hold 95% of the replicates, so one dot in twenty "
        "lies outside by chance."
    )
    if len(contents.fitted) < len(contents.fits):
        introduction += " Where a fit is marked prior only, the bands show what the prior expects."
    blocks = [page.paragraph(introduction), *misfits.table(contents)]
    for task in dict.fromkeys(fit.design.task for fit in contents.fits.values()):
        own = _plots(
            contents, {name: fit for name, fit in contents.fits.items() if fit.design.task == task}, None
        )
        blocks += [page.folded(f"The checks of {task}", own, is_open=True)] if task else own
    for column in dict.fromkeys(
        name for fit in contents.fitted.values() for name in model_splits(fit.design)
    ):
        fits = {name: fit for name, fit in contents.leading.items() if column in model_splits(fit.design)}
        if fits:
            blocks.append(
                page.folded(f"The checks by {column}", _plots(contents, fits, column), is_open=True)
            )
    return blocks + _contaminants(contents) + _perturbations(contents) + _worst_fitted(contents)


def _plots(contents: Contents, fits: dict[str, Fit], split: str | None) -> list[page.Block]:
    def shows(fit: Fit, key: str) -> bool:
        found = [checks.group[key] for checks in split_checks(fit, split).values() if key in checks.group]
        # The learning curve says all that this would.
        if key == "psychometric" and fit.design.lessons:
            return False
        # With one strength, the folded X would only repeat the ratings.
        return any(key != "folded_x" or len(check.statistic.x) > 1 for check in found)

    blocks = []
    for key, (title, plot, caption) in _PLOTS.items():
        if having := {name: fit for name, fit in fits.items() if shows(fit, key)}:
            caption = f"{title}, by {split}." if split else caption
            blocks += [page.heading(title), page.figure(plot(having, split=split), caption)]
            blocks += [_unanswered(contents, having)] if key == "omissions" and not split else []
    return blocks


def _unanswered(contents: Contents, fits: dict[str, Fit]) -> page.Block:
    rows = []
    for name, fit in fits.items():
        check = checks_of(fit).group["unanswered"]
        lower, median, upper = check.band.ravel()
        rows.append(
            [
                contents.label(name),
                f"{check.observed.item():.1%}",
                f"{median:.1%}",
                f"{lower:.1%} to {upper:.1%}",
            ]
        )
    numeric = ["Observed", "Predicted", "95% of replicates"]
    table = pd.DataFrame(rows, columns=["Model", *numeric])
    return page.table(table, "The share of all trials that were unanswered.", numeric=numeric)


def _contaminants(contents: Contents) -> list[page.Block]:
    sentences = []
    for name, fit in contents.fitted.items():
        design, trials = fit.design, fit.trials.table
        if not design.hierarchy.has_contaminants or TIME not in design.model.outcomes:
            continue
        pieces = design.pieces(*fit.draws.thinned(100))
        by_row = np.concatenate(
            [contaminant_probability(design.model, rows, p).mean(axis=0) for _, rows, p in pieces]
        )
        chance = pd.Series(by_row[design.row_of_trial], trials.index).dropna()
        trials = trials.loc[chance.index]
        likely, typical = chance > 0.5, trials.groupby("participant")["rt"].transform("median")
        fast = int((likely & (trials["rt"] < typical)).sum())
        text = (
            f"{contents.label(name)}: {likely.sum():,} of {len(trials):,} trials ({likely.mean():.1%}) "
            f"look like contaminants, {fast:,} fast and {likely.sum() - fast:,} slow. Counting each trial by "
            f"its probability makes it {chance.sum():,.0f} ({chance.mean():.1%})."
        )
        shares = likely.groupby(trials["participant"]).mean().sort_values(ascending=False, kind="stable")
        if len(shares) > 1 and likely.any():
            most = [f"{person} ({share:.1%})" for person, share in shares.head(5).items() if share]
            text += f" The participants with most are {listing(most)}."
        sentences.append(text)
    introduction = (
        "A contaminant is a guess or a lapse, which the decision process does not explain. A trial looks "
        "like one if its probability of being one is above a half. None was removed for that."
    )
    return [page.heading("Contaminants"), page.paragraph(introduction), page.bullets(sentences)] * bool(
        sentences
    )


def _perturbations(contents: Contents) -> list[page.Block]:
    def of_fit(_: str, fit: Fit) -> list[page.Block]:
        # Other models have perturbations too, but were not fitted for their sake.
        if not isinstance(model := fit.design.model, HasTrialParameters):
            return []
        spread = "A trial's perturbation, eta, is the noise that had built up by its decision, in SDs."
        blocks = [page.figure(plots.eta_by_outcome(fit), spread)]
        # Unless eta was sampled, it was found from that very equation, and the dots could only lie on the lines.
        if model.samples_trials:
            agreement = "How nearly drift and noise together carry each trial to its bound at its time."
            blocks.append(page.figure(plots.self_consistency(fit), agreement))
        return blocks

    blocks = contents.for_each(contents.leading, of_fit)
    return [page.heading("Perturbations"), *blocks] if blocks else []


def _worst_fitted(contents: Contents) -> list[page.Block]:
    def of_fit(name: str, fit: Fit) -> list[page.Block]:
        checks, people = checks_of(fit), fit.design.participants
        if len(people) == 1:
            return []
        poor = [people[j] for j in checks.worst(len(people)) if checks.beyond_all[j]]
        n_replicates = len(checks.group["psychometric"].replicated)
        text = (
            f"For {len(poor):,} of {len(people):,} participants, the counts lie further from the model than "
            f"in any replicate. Chance would do that to about {1 / (n_replicates + 1):.0%} at most."
        )
        text += f" Worst first, they are {listing(poor, 20)}." if poor else ""
        figure = plots.worst_fitted({name: fit}, 8 // len(checks.people))
        return [page.paragraph(text), page.figure(figure, "The worst-fitted participants, the worst first.")]

    blocks = contents.for_each(contents.leading, of_fit)
    return [page.heading("The worst-fitted participants"), *blocks] if blocks else []
