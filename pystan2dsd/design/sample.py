"""The trials and the participants that a model is fitted to."""

from dataclasses import replace

import pandas as pd

from pystan2dsd.data import Trials
from pystan2dsd.data.deadlines import described
from pystan2dsd.design import formulas
from pystan2dsd.design.careless import chance_of_being_careless
from pystan2dsd.design.predictors import Predictors
from pystan2dsd.design.spec import Spec
from pystan2dsd.errors import InputError, listing
from pystan2dsd.models.base import Model
from pystan2dsd.models.lessons import Lessons
from pystan2dsd.observations import RATING, TIME


class Sample:
    def __init__(self, trials: Trials, model: Model, spec: Spec) -> None:
        self._model, self._spec = model, spec
        self._formulas = [
            formulas.parse(text, trials.reading.columns.get("participant", "")) for text in spec.formulas
        ]
        self.notes: list[str] = []
        if (
            model.rule
            and trials.reading.about_learning
            and TIME not in model.outcomes
            and not trials.reading.n_ratings
        ):
            model.explain_choices_alone()
            self.notes.append("The data have no ratings, so the model explains the choices alone.")
        if trials.reading.about_learning and not model.rule:
            if RATING in model.outcomes and not trials.reading.n_ratings:
                raise InputError(f"{model.name} needs ratings, unless it learns. Add --learning delta.")
            self.notes.append(
                "The data have rewards, and this model learns nothing from them without --learning."
            )
        for kind in (*model.outcomes, *model.inputs):
            kind.check_present(trials.table, trials.reading.n_ratings, model.name)
        if trials.reading.coding == "response" and (lessons := Lessons.of(trials, model)):
            trials = _with_better_option(trials, lessons)
        if TIME in model.outcomes:
            trials = self._for_times(trials)
        usable = trials.where(model.can_score(trials.table, trials.reading))
        self.lost = len(trials) - len(usable)
        """The trials that the model cannot score."""
        if self.lost:
            lacking = [name for name in model.needs if trials.table[name].drop(usable.table.index).hasnans]
            self.notes.append(
                f"Trials without {' or '.join(lacking)} are left out of this model: {self.lost:,}."
            )
        if gone := sorted(set(trials.participants) - set(usable.participants)):
            self.notes.append(f"That leaves out these participants: {listing(gone, 50)}.")
        self.careless = self._careless(usable.answered) if spec.careless is None else spec.careless
        self.trials = usable.where(~usable.table["participant"].isin(self.careless))
        if self.careless:
            self.notes.append(self.about_careless)

    @property
    def about_careless(self) -> str:
        return (
            "These participants seem to answer at random, and are left out so that they move no estimate: "
            f"{listing(self.careless, len(self.careless))}. To fit them too, use --careless keep."
        ) * bool(self.careless)

    def _for_times(self, trials: Trials) -> Trials:
        table, reading = trials.table, trials.reading
        if self._model.ignores_deadlines:
            if "deadline" in table:
                self.notes.append(
                    "This model has no density of the times, so it cannot allow for the deadline."
                )
            if reading.withheld:
                raise InputError(f"{self._model.name} cannot score a withheld response with these options.")
            ignoring = replace(reading, truncated=False, earliest=0.0, about_deadline="")
            return replace(trials, table=table.drop(columns="deadline", errors="ignore"), reading=ignoring)
        if reading.deadline_doubt and not self._spec.prior_only:
            raise InputError(reading.deadline_doubt)
        used = {
            name
            for each in self._formulas
            for name in [*each.items, *(factor.column for factor in each.factors)]
        }
        unanswered = trials.predictors.filter(used)[table["response"].isna()]
        if not (unknown := unanswered.columns[unanswered.isna().any()].tolist()):
            return trials
        self.notes.append(
            f"Some unanswered trials lack {listing(unknown)}, so the model describes the answered trials alone"
            + ", with the density of their times truncated at the deadline" * ("deadline" in table)
            + "."
        )
        about = (
            f"{described(table['deadline'])}. The density of times was truncated there"
            if "deadline" in table
            else ""
        )
        return replace(trials, reading=replace(reading, truncated=True, about_deadline=about))

    def _careless(self, trials: Trials) -> list[str]:
        model, spec = self._model, self._spec
        # Where sensitivity may be 0 or negative, choices need not follow the stimulus.
        signed = trials.reading.coding == "response" or model.sensitivity in (*spec.links, *spec.fixed)
        if model.options["careless"] == "keep" or spec.prior_only or signed:
            return []
        person = trials.table["participant"]
        columns = [
            each
            for formula in self._formulas
            if formula.terms
            for each in Predictors(formula, trials, True).columns
        ]
        between = pd.DataFrame({each.label: each.values for each in columns if not each.within}, person.index)
        chance = chance_of_being_careless(trials, between.groupby(person).first())
        return chance.index[chance > 0.5].tolist()


def _with_better_option(trials: Trials, lessons: Lessons) -> Trials:
    """As the right answer, for accuracy and the checks. The model never sees it."""
    run, better = trials.as_run, pd.Series(lessons.better, lessons.order.table.index)
    return replace(
        trials,
        table=trials.table.assign(stimulus=better),
        reading=replace(trials.reading, coding="stimulus"),
        timeline=replace(run, table=run.table.assign(stimulus=better)),
    )
