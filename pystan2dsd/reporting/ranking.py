"""The report's comparison of models."""

import pandas as pd

from pystan2dsd import plots
from pystan2dsd.comparison import Comparison
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents
from pystan2dsd.words import counted, probability

_SURE = 0.9


def section(contents: Contents) -> list[page.Block]:
    return [block for comparison in contents.comparisons for block in _of_comparison(contents, comparison)]


def _of_comparison(contents: Contents, comparison: Comparison) -> list[page.Block]:
    table = comparison.table.assign(model=[contents.label(str(name)) for name in comparison.table["model"]])
    blocks = [
        page.heading(f"Which model predicts the {comparison.outcomes} best?"),
        page.figure(plots.comparison(comparison), "The models, with the highest score at the top."),
        _prediction(table, several=len(contents.first.design.participants) > 1),
    ]
    of_outcomes = f" in their {comparison.outcomes}" * (len(contents.comparisons) > 1)
    if len(contents.first.design.participants) > 1:
        blocks += [page.heading(f"Which model do most participants follow{of_outcomes}?"), _prevalence(table)]
        blocks += _assignments(contents, comparison)
    if comparison.warnings:
        title = f"{counted(len(comparison.warnings), 'warning')} on these scores"
        blocks.append(page.folded(title, [page.cautions(comparison.warnings)], is_open=len(table) <= 4))
    return blocks


def _prediction(table: pd.DataFrame, several: bool) -> page.Block:
    nats = {
        "elpd": "elpd",
        "elpd_diff": "Difference",
        "elpd_diff_se": "Its SE",
        "p_loo": "Effective parameters",
    }
    shown = pd.DataFrame(
        {"Model": table["model"]}
        | {title: table[name].map(lambda x: f"{x:,.1f}".replace("-", "−")) for name, title in nats.items()}
        | {"Trials with a high Pareto k": table["high_pareto_k"]}
    )
    caption = (
        "elpd is the log probability of each trial when it is left out, summed, in nats (PSIS-LOO). Higher "
        f"is better. The SE treats {'participants' if several else 'trials'} as the independent units. Where "
        "Pareto k is high, a trial's term is unreliable."
    )
    return page.table(shown, caption, numeric=nats.values())


def _prevalence(table: pd.DataFrame) -> page.Block:
    shown = pd.DataFrame(
        {
            "Model": table["model"],
            "Frequency": table["frequency"].map("{:.0%}".format),
            "Protected exceedance": table["protected_exceedance"].map(probability),
            "Participants assigned": table["assigned"],
            "Joint frequency": table["joint_frequency"].map("{:.0%}".format),
            "Joint protected exceedance": table["joint_protected_exceedance"].map(probability),
            "Largest error of an evidence": table["largest_evidence_error"].map("{:.2f}".format),
        }
    )
    caption = (
        "Random-effects selection lets each participant follow another model. Protected exceedance is the "
        "probability that a model is the most frequent, allowing that all may be equally so. Joint selection "
        "also estimates each model's population again from the participants assigned to it. The error is the "
        "Monte Carlo SE of a participant's log evidence, in nats."
    )
    return page.table(shown, caption, numeric=shown.columns[1:])


def _assignments(contents: Contents, comparison: Comparison) -> list[page.Block]:
    assigned = comparison.participants.query("assigned").sort_values("probability", ascending=False)
    blocks = [
        page.paragraph(
            f"{(assigned['probability'] > _SURE).sum():,} of {len(assigned):,} participants are assigned "
            f"with a probability above {_SURE}. These probabilities lean on the frequencies, so with few "
            "trials each, most go to the commonest model."
        )
    ]
    for name in comparison.table["model"]:
        if len(own := assigned[assigned["model"] == name]):
            people = "; ".join(f"{row.participant}\u00a0({row.probability:.2f})" for row in own.itertuples())
            title = f"Assigned to {contents.label(str(name))}: {counted(len(own), 'participant')}"
            blocks.append(page.folded(title, [page.paragraph(people)]))
    return blocks
