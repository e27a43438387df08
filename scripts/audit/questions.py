"""What the audit asks of each simulated table. `ask` answers for one table, and `tell` sums the answers up."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

import pystan2dsd as p2
from pystan2dsd.data import Reading

RELEASED = {"adjust": "none", "sensitivity": "linear"}
# The observers' own names for what the models call otherwise.
_FITTED_AS = {"top": ["g"], "bias": ["c", "z"], "exponent": ["bend", "k"]}


@dataclass(frozen=True)
class Question:
    model: str
    formula: str = ""
    options: dict[str, Any] = field(default_factory=dict)

    def fit(self, table: pd.DataFrame, sampler: dict[str, Any], **changes: Any) -> p2.Fit:
        keywords = {"model": self.model, "formulas": [self.formula] * bool(self.formula)} | self.options
        return p2.fit(_trials(table), **keywords | sampler | changes)


def _trials(table: pd.DataFrame) -> p2.Trials:
    """Sliders and times go through the reader, for bins and deadlines. It would only slow the rest."""
    if "confidence" in table or "rt" in table:
        return p2.read_trials(table, **table.attrs.get("reading", {}))
    tidy = table.filter(["participant", "stimulus", "response", "rating"]).astype(float)
    tidy = tidy.assign(
        participant=table["participant"], stimulus=table["stimulus"] * table.get("strength", 1.0)
    )
    roles = {name: name for name in ("strength", "difficulty") if name in table}
    return p2.Trials(
        tidy, table.drop(columns=tidy.columns), Reading(columns=roles, n_ratings=4 * ("rating" in tidy))
    )


def _count(flags: pd.Series) -> str:
    return f"{flags.sum()} of {len(flags)}"


def _mean(values: pd.Series, digits: int = 2) -> str:
    return f"{values.mean():.{digits}f} ± {values.sem():.{digits}f}".replace("-", "−")


def _found_on_rating(fit):
    return bool(fit.effects("outcomes").query("outcome == 'rating'")["clear"].any())


def _found(fit: p2.Fit) -> bool:
    return bool(fit.effects().query("not adjustment")["clear"].any())


def _unconverged(*fits: p2.Fit) -> dict[str, int]:
    return {"unconverged": sum(bool(fit.convergence.problems) for fit in fits)}


class FalseAlarms(Question):
    counted = "false alarms; reports that name a wrong adjustment"

    def ask(self, table, experiment, sampler):
        fit = self.fit(table, sampler)
        changed = [each for name in experiment.changes for each in _FITTED_AS.get(name, [name])]
        named = fit.effects().query("adjustment and clear")["parameter"]
        return {"found": _found(fit), "named": not named.isin(changed).all()} | _unconverged(fit)

    def tell(self, answers):
        return f"{_count(answers['found'])}; {_count(answers['named'])}"


class NamedAdjustments(FalseAlarms):
    counted = "reports that name an adjustment; that show the criteria between people"

    def ask(self, table, experiment, sampler):
        fit = self.fit(table, sampler)
        effects = fit.effects().query("adjustment")
        shown = effects.query("parameter == 'g' and predictor == 'anxiety'")
        return {"found": bool(effects["clear"].any()), "named": bool(len(shown))} | _unconverged(fit)


@dataclass(frozen=True)
class Estimate(Question):
    variable: str = ""

    @property
    def counted(self):
        return f"mean `{self.variable}`"

    def ask(self, table, experiment, sampler):
        fit = self.fit(table, sampler)
        return {"estimate": fit.summary().loc[self.variable, "mean"]} | _unconverged(fit)

    def tell(self, answers):
        return _mean(answers["estimate"], 3)


@dataclass(frozen=True)
class Accuracy(Question):
    names: tuple[str, ...] = ()

    @property
    def counted(self):
        return " and ".join(f"`{name}`" for name in self.names) + " over the truth; 90% intervals that cover"

    def ask(self, table, experiment, sampler):
        return self.accuracy(self.fit(table, sampler), table, experiment)

    def accuracy(self, fit, table, experiment):
        found = {}
        for name in self.names:
            draws = fit.posterior[f"{name}_group"].to_numpy()
            low, high = np.quantile(draws, [0.05, 0.95])
            found[name] = float(draws.mean() / table.attrs["sample"][name])
            found[f"{name} covered"] = bool(low <= experiment.truth(name) <= high)
        return found | _unconverged(fit)

    def tell(self, answers):
        covered = pd.concat([answers[f"{name} covered"] for name in self.names])
        return f"{' and '.join(_mean(answers[name], 3) for name in self.names)}; {_count(covered)}"


@dataclass(frozen=True)
class Recovered(Accuracy):
    @property
    def counted(self):
        return super().counted + "; correlations over people"

    def ask(self, table, experiment, sampler):
        fit = self.fit(table, sampler)
        people = (
            fit.participants().astype({"participant": int}).pivot_table("mean", "participant", "parameter")
        )
        found = {
            f"{name} r": float(people[name].corr(pd.Series(table.attrs["people"][name])))
            for name in self.names
        }
        return self.accuracy(fit, table, experiment) | found

    def tell(self, answers):
        return f"{super().tell(answers)}; " + " and ".join(
            f"{answers[f'{name} r'].mean():.2f}" for name in self.names
        )


class Correlations(Question):
    counted = "for `k` and then `m_ratio`: the mean correlation, and 95% intervals that cover"

    def ask(self, table, experiment, sampler):
        fit, found = self.fit(table, sampler), {}
        for row in fit.correlations().query("parameter in ('k', 'm_ratio')").itertuples():
            found[row.parameter] = row.mean
            found[f"{row.parameter} covered"] = bool(row.lower <= experiment.correlation <= row.upper)
        return found | _unconverged(fit)

    def tell(self, answers):
        return "; ".join(
            f"{_mean(answers[name])}, {_count(answers[f'{name} covered'])}" for name in ("k", "m_ratio")
        )


class ItemAlarms(Question):
    counted = "false alarms on the parameter and on mean confidence; the same without the items"

    def ask(self, table, experiment, sampler):
        fits = [
            self.fit(table, sampler, formulas=[text]) for text in (self.formula, self.formula.split(" + ")[0])
        ]
        flags = [flag for fit in fits for flag in (_found(fit), _found_on_rating(fit))]
        return dict(zip("abcd", flags, strict=True)) | _unconverged(fits[0])

    def tell(self, answers):
        return "; ".join(f"{_count(answers[a])} and {_count(answers[b])}" for a, b in ("ab", "cd"))


class LagEffect(Question):
    counted = "the mean effect; 95% intervals that exclude 0, for it and for mean confidence"

    def ask(self, table, experiment, sampler):
        fit = self.fit(table, sampler)
        row = fit.effects().query("not adjustment").iloc[0]
        return {
            "effect": row["mean"],
            "found": bool(row["clear"]),
            "rating": _found_on_rating(fit),
        } | _unconverged(fit)

    def tell(self, answers):
        return f"{_mean(answers['effect'], 3)}; {_count(answers['found'])} and {_count(answers['rating'])}"


class Asymmetry(Question):
    counted = "`rate_gain` less `rate_loss`; 95% intervals that exclude 0"

    def ask(self, table, experiment, sampler):
        fit = self.fit(table, sampler)
        difference = fit.posterior["rate_gain_group"] - fit.posterior["rate_loss_group"]
        found = bool(np.prod(np.quantile(difference, [0.025, 0.975])) > 0)
        return {"effect": float(difference.mean()), "found": found} | _unconverged(fit)

    def tell(self, answers):
        return f"{_mean(answers['effect'], 3)}; {_count(answers['found'])}"


class Outcomes(Question):
    counted = "for each outcome: the true effect, the mean estimate, and 95% intervals that cover"

    def ask(self, table, experiment, sampler):
        fit, found = self.fit(table, sampler), {}
        # A number's contrast is one of this sample's SDs.
        step = (
            table.groupby("participant")["anxiety"].first().std(ddof=0)
            if experiment.cause == "anxiety"
            else 1
        )
        for row in fit.effects(on="outcomes").itertuples():
            truth = step * _true_effects(experiment)[row.outcome]
            own = {"truth": truth, "mean": row.mean, "covered": bool(row.lower <= truth <= row.upper)}
            found |= {f"{row.outcome} {key}": value for key, value in own.items()}
        return found | _unconverged(fit)

    def tell(self, answers):
        units = {"rating": 1, "accuracy": 100, "rt": 1000}
        return "; ".join(
            f"{name} {unit * answers[f'{name} truth'].mean():z.2f}, ".replace("-", "−")
            + f"{_mean(unit * answers[f'{name} mean'])}, {_count(answers[f'{name} covered'])}"
            for name, unit in units.items()
            if f"{name} truth" in answers
        )


_TRUE_EFFECTS: dict[str, pd.Series] = {}


def _true_effects(experiment) -> pd.Series:
    """The slopes of the observers' own outcomes on the cause, in a huge study. Without a change they are 0."""
    if repr(experiment) not in _TRUE_EFFECTS:
        table = replace(experiment, people=30_000, trials=40).simulate(np.random.default_rng(0))
        outcomes = table.rename(columns={"confidence": "rating"}).filter(["rating", "rt"])
        outcomes["accuracy"], cause = table["stimulus"] == table["response"], table[experiment.cause]
        slopes = outcomes.astype(float).apply(cause.cov) / cause.var()
        _TRUE_EFFECTS[repr(experiment)] = slopes * bool(experiment.changes)
    return _TRUE_EFFECTS[repr(experiment)]


class Power(Question):
    counted = "found by default; without adjustments, slopes or a curve"

    def ask(self, table, experiment, sampler):
        plain = self.fit(table, sampler, formulas=[f"{self.formula} + (1 | participant)"], **RELEASED)
        fit = self.fit(table, sampler)
        return {"found": _found(fit), "before": _found(plain)} | _unconverged(fit)

    def tell(self, answers):
        return f"{_count(answers['found'])}; {_count(answers['before'])}"


@dataclass(frozen=True)
class Lead(Question):
    rival: str = ""

    @property
    def counted(self):
        return f"wins over `{self.rival}`; lead in nats" + "; the rival's false alarms" * bool(self.formula)

    def ask(self, table, experiment, sampler):
        fits = [self.fit(table, sampler, model=model) for model in (self.model, self.rival)]
        elpd = p2.compare(fits, cores=1).table.set_index("model")["elpd"]
        return {"lead": elpd[self.model] - elpd[self.rival], "found": _found(fits[1])} | _unconverged(*fits)

    def tell(self, answers):
        alarms = f"; {_count(answers['found'])}" * bool(self.formula)
        return f"{_count(answers['lead'] > 0)}; {_mean(answers['lead'], 0)}{alarms}"


@dataclass(frozen=True)
class Contest(Question):
    """Against a rival that may be the same model with other options."""

    rival: dict[str, Any] = field(default_factory=dict)

    @property
    def counted(self):
        return f"lead in nats over `{', '.join(self.rival.values())}`; clear wins; clear losses"

    def contest(self, table, sampler, **changes):
        fits = {
            "own": self.fit(table, sampler, **changes),
            "rival": self.fit(table, sampler, **self.rival | changes),
        }
        scores = p2.compare(fits, cores=1).table.set_index("model")
        lead = scores["elpd"]["own"] - scores["elpd"]["rival"]
        return {"lead": lead, "error": scores["elpd_diff_se"].max()} | _unconverged(*fits.values())

    def ask(self, table, experiment, sampler):
        return self.contest(table, sampler)

    def tell(self, answers):
        wins, losses = (_count(side * answers["lead"] > 2 * answers["error"]) for side in (1, -1))
        return f"{_mean(answers['lead'], 0)}; {wins}; {losses}"


class LeadKept(Contest):
    @property
    def counted(self):
        return f"lead in nats over `{self.rival['model']}`; the same between the textbook models"

    def ask(self, table, experiment, sampler):
        textbook = self.contest(table, sampler, fixed={"slip": 0, "contaminant": 0})
        return self.contest(table, sampler) | {"textbook": textbook["lead"]}

    def tell(self, answers):
        return f"{_mean(answers['lead'], 0)}; {_mean(answers['textbook'], 0)}"


class CarelessAlarms(Question):
    counted = "false alarms; the same with `--careless keep`; careless people named; others named"

    def ask(self, table, experiment, sampler):
        fit, careless = self.fit(table, sampler), set(table.attrs["careless"])
        named = set(fit.design.spec.careless)
        kept = self.fit(table, sampler, careless="keep")
        counts = {
            "careless": len(careless),
            "rightly": len(named & careless),
            "wrongly": len(named - careless),
        }
        return (
            {"found": _found(fit), "kept": _found(kept), "others": experiment.people - len(careless)}
            | counts
            | _unconverged(fit)
        )

    def tell(self, answers):
        total = answers.sum()
        named = f"{total['rightly']:,} of {total['careless']:,}; {total['wrongly']:,} of {total['others']:,}"
        return f"{_count(answers['found'])}; {_count(answers['kept'])}; {named}"


class Refusals(Question):
    counted = "refusals that name the condition"

    def ask(self, table, experiment, sampler):
        try:
            self.fit(table, sampler)
        except p2.InputError as error:
            return {"refused": "'condition'" in str(error)}
        return {"refused": False}

    def tell(self, answers):
        return _count(answers["refused"])


class EarlyStop(Question):
    counted = (
        "fits whose settings diverge in 4,000 further draws; largest shift of an estimate or interval, in SDs"
    )

    def ask(self, table, experiment, sampler):
        fit = self.fit(table, sampler)
        again = sampler | {
            "seed": sampler["seed"] + 1,
            "adapt_delta": fit.settings.adapt_delta,
            "draws": 1000,
        }
        longer = self.fit(table, again)
        ours, theirs = (each.summary() for each in (fit, longer))
        shift = (ours[["mean", "lower", "upper"]] - theirs[["mean", "lower", "upper"]]).div(
            theirs["sd"], axis=0
        )
        found = {"diverged": longer.convergence.divergences > 0, "shift": float(np.abs(shift).max(axis=None))}
        return found | _unconverged(fit)

    def tell(self, answers):
        return f"{_count(answers['diverged'])}; {answers['shift'].max():.2f}"
