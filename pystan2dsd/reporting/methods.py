"""A methods paragraph that says what was run."""

from collections.abc import Callable
from functools import partial

from pystan2dsd.checks import checks_of
from pystan2dsd.checks.splits import model_splits
from pystan2dsd.design.formulas import parameter_of
from pystan2dsd.fitting import Fit
from pystan2dsd.fitting.effects.outcomes import slider_values
from pystan2dsd.measures import fixed_by_construction, measure_draws
from pystan2dsd.observations import RATING, TIME, in_words
from pystan2dsd.reporting import page
from pystan2dsd.reporting.contents import Contents, as_written
from pystan2dsd.reporting.references import Citations
from pystan2dsd.words import counted, joined

_BINS = {
    "quantile": "at each participant's own quantiles, with equal ratings kept together",
    "pooled": "at the quantiles of all ratings, with equal ratings kept together",
    "equal": "of equal width",
}


def section(contents: Contents, cite: Citations, bibliography: str, script: str) -> list[page.Block]:
    models = [fit.design.model for fit in contents.whole.values()]
    titles = [model.title + cite(*model.references) for model in models]
    titles = [title.replace(") (", "; ") for title in titles]
    if len(set(titles)) < len(titles) or any(name != fit.name for name, fit in contents.whole.items()):
        titles = [f"{title}, as '{name}'" for title, name in zip(titles, contents.whole, strict=True)]
    count = f"{len(titles)} models: " * (len(titles) > 1)
    sentences = [
        _said(contents.fits, _data),
        f"We {'fitted' if contents.fitted else 'examined'} {count}{joined(titles)}.",
        *(_said(contents.fits, partial(part, cite=cite)) for part in (_structure, _hierarchy)),
        *(_said(contents.fits, part) for part in (_formulas, _fixed)),
        _said(contents.whole, partial(_tasks, cite=cite)),
        _said(contents.whole, partial(_sampler, cite=cite)),
        _convergence(contents, cite),
        _comparison(contents, cite),
        _said(contents.leading, partial(_effects, cite=cite)),
        _said(contents.leading, partial(_measures, cite=cite)),
        _said(contents.fits, _checks),
        "Estimates are posterior means with central 95% intervals." * bool(contents.fitted),
    ]
    return [
        page.callout(" ".join(filter(None, sentences)), "paste"),
        page.paragraph(
            "The priors are listed with each model's parameters. Report them with this paragraph. Beside this page, "
            f"{bibliography} has the references for BibTeX, and {script} fits the same again."
        ),
        page.folded("References", [page.bullets(cite.listed())]),
    ]


def _said(fits: dict[str, Fit], sentence_of: Callable[[Fit], str]) -> str:
    """Once if it holds for all fits, and otherwise with the names of those for which it does."""
    names: dict[str, list[str]] = {}
    for name, fit in fits.items():
        names.setdefault(sentence_of(fit), []).append(name)
    return " ".join(
        f"{text[0].upper()}{text[1:]}." if len(names) == 1 else f"For {joined(sharing)}, {text}."
        for text, sharing in names.items()
        if text
    )


def _data(fit: Fit) -> str:
    reading, people = fit.trials.reading, counted(len(fit.design.participants), "participant")
    text = f"we analysed the {in_words(fit.design.model.outcomes)} of {people} ({counted(len(fit.trials), 'trial')})"
    lost = reading.left_out | {
        "no response or time": (sample := fit.design.sample).lost,
        f"of {counted(len(sample.careless), 'participant')} whose choices a mixture over people put down to chance": (
            len(fit.design.all_trials) - len(fit.trials) - sample.lost
        ),
    }
    if reasons := [f"{reason}: {count:,}" for reason, count in lost.items() if count]:
        text += f", after leaving out {counted(sum(lost.values()), 'row')} ({'; '.join(reasons)})"
    if where := (reading.options or {}).get("where"):
        text += f". The row filter kept the rows where {where}"
    if sample.careless:
        text += f". The participants left out were {joined(sample.careless)}"
    if TIME in fit.design.model.outcomes and reading.about_deadline:
        text += f". The deadline was {reading.about_deadline}"
    if reading.coding == "accuracy":
        text += ". Choices were coded as correct or wrong"
    if RATING in fit.design.model.outcomes and reading.binning != "levels":
        text += f". Ratings were cut into {reading.n_ratings} bins {_BINS[reading.binning]}"
    return text


def _structure(fit: Fit, cite: Citations) -> str:
    model, parts = fit.design.model, _sensitivity(fit)
    for name, option in model.all_choices().items():
        parts += filter(None, [option.values.get(model.options[name])])
    if model.rule:
        parts.append(model.rule.title + cite(*["pedersen2017", "fontanesi2019"] * (TIME in model.outcomes)))
    if freed := [name for name in fit.design.spec.free if name in fit.design.hierarchy.parameters]:
        parts.append(f"{joined(freed)} free")
    shares = {model.slip: "wrong keys", model.contaminant: "contaminant trials", model.omission: "omissions"}
    shares[model.rating_contaminant] = "random ratings after sound decisions"
    parts += [
        f"an estimated share of {words}"
        + (cite("ratcliff2002") if name == model.contaminant and TIME in model.outcomes else "")
        for name, words in shares.items()
        if name in fit.design.hierarchy.parameters
    ]
    return f"we assumed {joined(parts)}" if parts else ""


def _sensitivity(fit: Fit) -> list[str]:
    hierarchy = fit.design.hierarchy
    parts = [f"one sensitivity for each level of {hierarchy.levels.axis}"] if hierarchy.levels else []
    if hierarchy.curved:
        parts.append("a drift that grows with stimulus strength along a flexible curve")
    elif (
        fit.design.model.sensitivity
        and fit.trials.table["stimulus"].abs().nunique() > 1
        and fit.design.model.options["sensitivity"] != "per-level"
    ):
        parts.append("sensitivity linear in stimulus strength")
    return parts


def _hierarchy(fit: Fit, cite: Citations) -> str:
    design = fit.design
    if not design.varying:
        return "all participants shared the same parameters" * (len(design.participants) > 1)
    apart = f" other than {joined(design.spec.pooled)}" if design.spec.pooled else ""
    kind = "independent normal populations"
    if design.spec.correlated:
        kind = f"a correlated normal population under an LKJ prior{cite('lewandowski2009')}"
    free = ", but each participant's criteria were left free" * design.hierarchy.binned
    return f"participants' parameters{apart} were partially pooled, with {kind} on their link scales{free}"


def _tasks(fit: Fit, cite: Citations) -> str:
    return (
        f"the tasks {joined(list(fit.tasks))} were fitted together, each with its own parameters, and each parameter "
        f"was correlated with itself across them under an LKJ({fit.design.hierarchy.lkj_shape:g}) prior"
        f"{cite('lewandowski2009')}"
        if fit.tasks
        else ""
    )


def _formulas(fit: Fit) -> str:
    hierarchy = fit.design.hierarchy
    if not hierarchy.predictors and not hierarchy.groupings:
        return ""
    own = [text for text in fit.design.spec.formulas if parameter_of(text) in hierarchy.parameters]
    parts = [f"predictors entered on the link scale as {joined(own)}"] * bool(own)
    if adjusted := hierarchy.adjusted_parameters:
        subject = "they could also" if own else f"{joined(sorted(hierarchy.predictor_names))} could"
        parts.append(f"as adjustments {subject} change {joined(adjusted)}")
    text = ", and ".join(parts)
    if any(term.source and term.spread_prior for term in hierarchy.terms):
        text += ", with slopes by participant for effects within people"
    if any(lag.outcome == RATING.column for lag in hierarchy.lags.values()):
        text += ". The previous rating was taken relative to the participant's mean rating so far"
    return text


def _fixed(fit: Fit) -> str:
    design = fit.design
    usually_free = {each.name for each in design.model.all_parameters if each.status == "on"} - {
        design.model.omission
    } | {each.name for each in design.model.learning}
    fixed = {name: value for name, value in design.hierarchy.fixed.items() if name in usually_free}
    values = [f"{name} at {as_written(value)}" for name, value in (fixed | design.spec.fixed).items()]
    return f"we fixed {joined(values)}" if values else ""


def _sampler(fit: Fit, cite: Citations) -> str:
    settings, versions = fit.settings, fit.record.get("versions", {})
    ours, stan = (f"{name} {versions.get(name, '')}".strip() for name in ("pystan2dsd", "CmdStan"))
    if fit.approximate:
        return (
            f"we took {settings.draws:,} draws from a normal approximation to the posterior with {ours} "
            f"(seed {settings.seed}); no Markov chains were run, so the results are approximate"
        )
    return (
        f"we sampled the {'prior alone' if fit.design.spec.prior_only else 'posterior'} with {ours} and the "
        f"No-U-Turn sampler{cite('hoffman2014')} of {stan}{cite('carpenter2017')}, "
        f"in {counted(settings.chains, 'chain')} of {settings.draws:,} draws "
        f"after {settings.warmup:,} of warm-up (target acceptance {settings.adapt_delta:g}, seed {settings.seed})"
        f"{_stopping(fit)}"
    )


def _stopping(fit: Fit) -> str:
    """How the length and the settings came about."""
    text = ", a length set by the convergence criteria" * ("draws" in fit.settings.automatic)
    abandoned = [
        f"one of {each['draws']:,} draws a chain after {each['warmup']:,} of warm-up at a target acceptance of "
        f"{each['adapt_delta']:g} had {each['reason']}"
        for each in fit.record.get("abandoned", [])
    ]
    if abandoned:
        text += f". Before that we abandoned {counted(len(abandoned), 'attempt')}: {'; '.join(abandoned)}"
    return text


def _convergence(contents: Contents, cite: Citations) -> str:
    verdicts = {name: fit.convergence for name, fit in contents.whole.items() if not fit.approximate}
    if not verdicts:
        return ""
    rhat = -(-max(each.largest_rhat for each in verdicts.values()) // 0.001) / 1000
    ess = min(min(each.smallest_ess, each.smallest_tail_ess) for each in verdicts.values()) // 1
    divergences = sum(each.divergences for each in verdicts.values())
    failed = [name for name, each in verdicts.items() if not each.converged]
    return (
        f"Over the sampled population parameters, R-hat was at most {rhat:.3f} and the bulk and tail effective "
        f"sample sizes at least {ess:,.0f}{cite('vehtari2021')}, with {counted(divergences, 'divergent transition')}."
    ) + (f" Sampling did not meet the criteria for convergence for {joined(failed)}." if failed else "")


def _comparison(contents: Contents, cite: Citations) -> str:
    if not contents.comparison:
        return ""
    text = (
        "We compared the models by leave-one-trial-out cross-validation with Pareto-smoothed importance "
        f"sampling{cite('vehtari2017')}"
    )
    scored = joined(
        [f"the {each.outcomes} for {joined(each.table['model'].tolist())}" for each in contents.comparisons]
    )
    shared = (
        " Each trial was left out whole, and only the outcomes that the models share were scored, with the others "
        f"integrated out: {scored}."
    ) * bool(contents.comparison.unscored)
    if len(contents.first.design.participants) == 1:
        return text + "." + shared
    binned = contents.first.design.hierarchy.binned
    given = " (where ratings were scored, given how often they used each)" * binned
    return text + (
        ", with standard errors clustered by participant, and by random-effects model selection on each "
        f"participant's evidence{given}, with their own parameters integrated out by importance sampling"
        f"{cite('stephan2009', 'rigoux2014')}. We repeated that "
        "selection with each model's population estimated again from the participants assigned "
        f"to it, in the manner of hierarchical Bayesian inference{cite('piray2019')}.{shared}"
    )


def _effects(fit: Fit, cite: Citations) -> str:
    if not len(asked := fit.asked_effects()):
        return ""
    text = "effects on parameters are contrasts for the median participant"
    outcomes = set(asked["parameter"]) - fit.design.hierarchy.parameters.keys()
    jackknife = "with jackknife standard errors over participants" + " and items" * bool(
        len(fit.design.items)
    )
    if outcomes and fit.design.lessons:
        text += f", and effects on outcomes are from linear regressions of the data, {jackknife}"
    elif outcomes:
        text += ", and effects on outcomes are contrasts in the means that the model predicts for the same stimuli"
        if RATING.column in outcomes and slider_values(fit.design) is not None:
            text += f". The effect on mean confidence is from a linear regression of the slider's values, {jackknife}"
    return (
        f"{text}. We checked each effect's sensitivity to the priors by power-scaling{cite('kallioinen2023')} in "
        f"ArviZ{cite('kumar2019')}"
    )


def _measures(fit: Fit, cite: Citations) -> str:
    given = measure_draws(fit).keys() - set(fixed_by_construction(fit))
    sources = {"meta_d_prime": ("meta-d′", "maniscalco2012"), "meta_i": ("meta-I", "dayan2023")}
    named = [title + cite(key) for name, (title, key) in sources.items() if name in given]
    return f"we derived {joined(named)} from the fitted model" if named else ""


def _checks(fit: Fit) -> str:
    kind = "prior" if fit.design.spec.prior_only else "posterior"
    n_replicates = len(checks_of(fit).group["psychometric"].replicated)
    return f"we set the data against {n_replicates} {kind} predictive replicates of the same trials" + (
        f", overall and by {joined(model_splits(fit.design))}" * bool(model_splits(fit.design))
    )
