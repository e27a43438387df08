"""Does the shortest command report things that are not there? docs/audit.md has the table that this prints.

    python scripts/false_findings.py --out DIR [--method approximate] [--only WORDS]

It can be stopped and started again. To add a scenario, add a line.
"""

import argparse
from math import log
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from audit.designs import Items, Leak, Learners, TwoTasks
from audit.experiments import Experiment as E
from audit.mishaps import Mishaps as M
from audit.questions import (
    Accuracy,
    Asymmetry,
    CarelessAlarms,
    Contest,
    Correlations,
    EarlyStop,
    Estimate,
    FalseAlarms,
    ItemAlarms,
    LagEffect,
    Lead,
    LeadKept,
    NamedAdjustments,
    Outcomes,
    Power,
    Recovered,
    Refusals,
)

from pystan2dsd.studies.runner import run_jobs


class Scenario(NamedTuple):
    title: str
    experiment: Any
    question: Any
    approximate: int = 60
    nuts: int = 0
    """The last two are numbers of data sets."""


APPROXIMATE_DRAWS = 400
S, LEVELS, JITTER = Scenario, (4, 8, 16, 32), (10.8, 12, 13.2)
BENT: dict[str, Any] = {"trials": 240, "strengths": LEVELS, "exponent": 0.6}
SATURATING = BENT | {"exponent": 1.5, "saturates": True}
SHORT: dict[str, Any] = {"tuning": "staircase", "people": 100, "trials": 80}
ANXIOUS: dict[str, Any] = {"changes": {"k": -0.2}, "cause": "anxiety", "people": 60}
ON_K, M_RATIO = (
    Estimate("sdt", "k ~ anxiety", variable="k_coef[anxiety]"),
    Estimate("meta-d", variable="m_ratio_group"),
)
TIMED: dict[str, Any] = {"people": 20, "strengths": (6, 12, 24)}
EASY: dict[str, Any] = {"people": 16, "trials": 400, "strengths": (3.6, 9, 18, 29, 43)}
THETA_AND_K, COLLAPSING = Accuracy("ddm", names=("theta", "k")), Contest("ddm", rival={"bound": "linear"})
TAU, EFFICIENCY = Accuracy("2dsd", names=("tau",)), Accuracy("meta-d", names=("m_ratio",))
ON_TAU = Estimate("2dsd", "tau ~ anxiety", variable="tau_coef[anxiety]")
SDT = {"model": "sdt"}
DELTA, ON_CRITERIA = {"learning": "delta"}, LagEffect("2dsd", "g ~ lag(confidence)")

# ruff: noqa: E501
# fmt: off
SCENARIOS = [
    S("k × 0.7", E("meta-d", {"k": log(0.7)}), FalseAlarms("meta-d", "m_ratio ~ condition"), nuts=6),
    S("k × 0.7", E("2dsd", {"k": log(0.7)}), FalseAlarms("2dsd", "tau ~ condition"), nuts=6),
    S("Criteria × 1.25", E("sdt", {"g": log(1.25)}), FalseAlarms("sdt", "k ~ condition"), nuts=6),
    S("Criteria × 1.25, with a slider", E("2dsd", {"g": log(1.25)}, slider=True), FalseAlarms("2dsd", "k ~ condition"), nuts=6),
    S("theta × 0.75", E("ddm", {"theta": log(0.75)}), FalseAlarms("ddm", "k ~ condition"), nuts=3),
    S("Log k falls 0.12 per SD, 400 people", E("2dsd", {"k": -0.12}, "anxiety", 400), FalseAlarms("2dsd", "tau ~ anxiety"), nuts=2),
    S("The effect on k has mean 0 and SD 0.3, 400 trials", E("sdt", trials=400, slopes={"k": 0.3}), FalseAlarms("sdt", "k ~ condition"), nuts=6),
    S("Power 0.6, and one condition has doubled strengths", E("sdt", stronger=2, **BENT), FalseAlarms("sdt", "k ~ condition"), nuts=5),
    S("Power 0.6", E("sdt", **BENT), Lead("sdt", rival="2dsd"), 0, 4),
    S("Power 0.6, and a true M-ratio of 1", E("sdt", **BENT), M_RATIO, nuts=4),
    S("A saturating curve", E("sdt", **SATURATING), Lead("sdt", rival="2dsd"), 0, 4),
    S("A saturating curve, and a true M-ratio of 1", E("sdt", **SATURATING), M_RATIO),
    S("Power 0.6 on a staircase, and a true M-ratio of 1", E("sdt", tuning="staircase", exponent=0.6), M_RATIO),
    S("One condition reverses the choice", E("sdt", reverses=True), Refusals("sdt", "k ~ condition")),

    S("A true effect on tau", E("2dsd", {"tau": -0.45}), Power("2dsd", "tau ~ condition"), 150),
    S("A true effect on k", E("sdt", {"k": -0.106}), Power("sdt", "k ~ condition"), 150),
    S("A true effect on tau, 100 people", E("2dsd", {"tau": -0.15}, "anxiety", 100), Power("2dsd", "tau ~ anxiety"), 150),

    S("Log k falls 0.2 per SD; one calibrated strength each", E("sdt", tuning="calibrated", **ANXIOUS), ON_K),
    S("The same, varied by 10%", E("sdt", tuning="calibrated", strengths=JITTER, **ANXIOUS), ON_K),
    S("The same on a staircase without its first 40 trials", E("sdt", tuning="staircase", unrecorded=40, **ANXIOUS), ON_K),
    S("The same staircase with power 0.6", E("sdt", tuning="staircase", unrecorded=40, exponent=0.6, **ANXIOUS), ON_K),
    S("The same staircase for linear `wev`", E("wev", tuning="staircase", unrecorded=40, **ANXIOUS), Estimate("wev", "k ~ anxiety", variable="k_coef[anxiety]")),
    S("Linear on a staircase, 100 × 80", E("2dsd", **SHORT), Estimate("2dsd", variable="bend_group")),
    S("Linear on a staircase without its first 40 trials, 100 × 80", E("2dsd", unrecorded=40, **SHORT), Estimate("2dsd", variable="bend_group")),
    S("Linear on a staircase, 100 × 80, with a slider", E("sdt", slider=True, **SHORT), Lead("sdt", rival="2dsd"), 0, 4),
    S("True `wev`, in one person with 4,000 trials", E("wev", people=1, trials=4000, strengths=LEVELS), Lead("wev", rival="gn"), 0, 4),
    S("The same, with a cue that correlates 0.96 with strength", E("wev", people=1, trials=4000, strengths=LEVELS), Lead("wev", "k ~ cue", rival="gn"), 0, 4),
    S("No effect at all, with a slider", E("2dsd", slider=True, strengths=LEVELS), NamedAdjustments("2dsd", "tau ~ anxiety * condition")),
    S("Eight people, where divergences are rare", E("2dsd", people=8), EarlyStop("2dsd"), 0, 8),

    S("Only the top criterion × 1.3", E("sdt", {"top": log(1.3)}), FalseAlarms("sdt", "k ~ condition")),
    S("The bias moves by 0.4", E("meta-d", {"bias": 0.4}), FalseAlarms("meta-d", "m_ratio ~ condition")),
    S("t0 × 1.3", E("ddm", {"t0": log(1.3)}, people=16), FalseAlarms("ddm", "theta ~ condition")),
    S("The exponent falls by 0.4", E("meta-d", {"exponent": -0.4}, strengths=LEVELS), FalseAlarms("meta-d", "m_ratio ~ condition")),
    S("Power 0.6, and one group has doubled strengths", E("sdt", cause="group", stronger=2, **BENT), FalseAlarms("sdt", "k ~ group")),
    S("Exponents have an SD of 0.25, and the true M-ratio is 1", E("sdt", spreads={"exponent": 0.25}, **BENT), M_RATIO),
    S("No effect, with four levels of `--difficulty`", E("sdt", spreads={"k": 0.4}, labelled=True, **BENT), FalseAlarms("sdt", "k ~ anxiety")),
    S("No effect, and each person's criteria move together", E("sdt", spreads={"g": 0.4}), FalseAlarms("sdt", "g ~ anxiety")),

    S("A deadline that 2% miss", E("ddm", mishaps=M(late=(0.02,)), **TIMED), THETA_AND_K, 20, 4),
    S("A deadline that 5% miss", E("ddm", mishaps=M(late=(0.05,)), **TIMED), THETA_AND_K, 20, 4),
    S("A deadline that 10% miss", E("ddm", mishaps=M(late=(0.1,)), **TIMED), THETA_AND_K, 20, 4),
    S("A deadline that 20% miss", E("ddm", mishaps=M(late=(0.2,)), **TIMED), THETA_AND_K, 20, 4),
    S("A deadline by block, which 5% and 20% miss", E("ddm", mishaps=M(late=(0.05, 0.2)), **TIMED), THETA_AND_K, 20, 4),
    S("A deadline that 10% miss, whose trials were deleted", E("ddm", mishaps=M(late=(0.1,), deleted=True), **TIMED), THETA_AND_K, 20, 4),
    S("No deadline, and 5% blank at random", E("ddm", mishaps=M(blank=0.05), **TIMED), THETA_AND_K, 20, 4),
    S("A deadline that 5% miss, and 5% blank at random", E("ddm", mishaps=M(late=(0.05,), blank=0.05), **TIMED), THETA_AND_K, 20, 4),
    S("A deadline that 10% miss, in go/no-go", E("ddm", mishaps=M(late=(0.1,), go_no_go=True), **TIMED), THETA_AND_K, 20, 8),
    S("A constant bound, and 5% late", E("ddm", mishaps=M(late=(0.05,)), **TIMED), COLLAPSING, 0, 4),
    S("A constant bound, and 20% late", E("ddm", mishaps=M(late=(0.2,)), **TIMED), COLLAPSING, 0, 4),
    S("A bound that loses 30% a second, and 5% late", E("ddm", collapse=0.3, mishaps=M(late=(0.05,)), **TIMED), COLLAPSING, 0, 4),
    S("A bound that loses 30% a second, and 20% late", E("ddm", collapse=0.3, mishaps=M(late=(0.2,)), **TIMED), COLLAPSING, 0, 4),

    S("Easy trials, and 4% of keys at random", E("sdt", mishaps=M(random_keys=0.04), **EASY), Accuracy("sdt", names=("k",))),
    S("Easy trials, and 4% of keys at random", E("sdt", mishaps=M(random_keys=0.04), **EASY), Contest("sdt", rival={"model": "wev"}), 0, 4),
    S("Easy trials under true `wev`", E("wev", **EASY), Contest("wev", rival=SDT), 0, 4),
    S("Easy trials with no slips", E("2dsd", **EASY), TAU),
    S("10% careless people, 1 SD more anxious, 300 × 80", E("2dsd", people=300, trials=80, mishaps=M(careless=0.1)), CarelessAlarms("2dsd", "tau ~ anxiety")),
    S("10% careless people, 1 SD more anxious, 300 × 80", E("2dsd", people=300, trials=80, mishaps=M(careless=0.1)), CarelessAlarms("2dsd", "k ~ anxiety")),
    S("Nobody careless, and a group with k × 0.3, 100 × 80", E("sdt", {"k": log(0.3)}, "group", 100, 80), Estimate("sdt", "k ~ group", variable="k_coef[group]")),
    S("No slips, at one strength", E("2dsd"), TAU),
    S("No slips, at one strength", E("meta-d"), EFFICIENCY, nuts=16),
    S("No slips, on a staircase", E("2dsd", tuning="staircase"), TAU, nuts=12),
    S("No slips, on a staircase", E("meta-d", tuning="staircase"), EFFICIENCY, nuts=12),
    S("No slips, at one strength; log tau falls 0.2 per SD", E("2dsd", {"tau": -0.2}, "anxiety", 100), ON_TAU, 30),
    S("No slips, on a staircase; log tau falls 0.2 per SD", E("2dsd", {"tau": -0.2}, "anxiety", 100, tuning="staircase"), ON_TAU, 30),
    S("True `2dsd` at one strength", E("2dsd"), LeadKept("2dsd", rival=SDT), 0, 4),
    S("True `2dsd` on a staircase", E("2dsd", tuning="staircase"), LeadKept("2dsd", rival=SDT), 0, 4),
    S("True `meta-d` at one strength", E("meta-d"), LeadKept("meta-d", rival=SDT), 0, 4),
    S("True `meta-d` on a staircase", E("meta-d", tuning="staircase"), LeadKept("meta-d", rival=SDT), 0, 4),

    S("On outcomes: k × 0.7 and criteria × 1.25, with slopes", E("2dsd", {"k": log(0.7), "g": log(1.25)}, slopes={"k": 0.2, "g": 0.2}), Outcomes("2dsd", "tau ~ condition"), 40),
    S("On outcomes: theta × 0.75 and t0 × 0.9", E("ddm", {"theta": log(0.75), "t0": log(0.9)}, people=20, slopes={"theta": 0.1}), Outcomes("ddm", "theta ~ condition"), 40),
    S("On outcomes: a slider, and log criteria that rise 0.1 per SD", E("2dsd", {"g": 0.1}, "anxiety", 100, 80, slider=True), Outcomes("2dsd", "tau ~ anxiety"), 60),
    S("On outcomes: a slider, and no effect of anxiety", E("2dsd", {}, "anxiety", 100, 80, slider=True), Outcomes("2dsd", "tau ~ anxiety"), 60),
    S("On outcomes: a slider, and an effect with mean 0 and SD 0.3, 12 people", E("2dsd", people=12, slopes={"g": 0.3}, slider=True), Outcomes("2dsd", "tau ~ condition"), 60),

    S("Tasks: a correlation of 0", TwoTasks(0.0), Correlations("meta-d"), 40, 20),
    S("Tasks: a correlation of 0.4", TwoTasks(0.4), Correlations("meta-d"), 40, 20),
    S("Tasks: a correlation of 0.8", TwoTasks(0.8), Correlations("meta-d"), 40, 20),
    S("Items: log k has an SD of 0.5", Items(), ItemAlarms("sdt", "k ~ category + (1 | item)"), 60, 5),
    S("Items: the log criteria have an SD of 0.2, with a slider", Items(on="g", spread=0.2, slider=True), ItemAlarms("sdt", "g ~ category + (1 | item)"), 40),
    S("History: no leak", Leak(), ON_CRITERIA, 40),
    S("History: no leak, with a slider", Leak(slider=True), ON_CRITERIA, 40, 3),
    S("History: a leak of −0.1 on the criteria", Leak(0.1), ON_CRITERIA, 10),
    S("History: the same with a slider", Leak(0.1, slider=True), ON_CRITERIA, 10, 3),
    S("History: responses are independent", Leak(), LagEffect("2dsd", "z ~ lag(response)"), 40),
    S("History: the last response moves z by 0.2", Leak(repeats=0.1), LagEffect("2dsd", "z ~ lag(response)"), 10),
    S("Learning: partial feedback", Learners(), Recovered("2dsd", options=DELTA, names=("rate", "tau")), 30, 5),
    S("Learning: full feedback, with times", Learners("ddm", full_feedback=True), Recovered("ddm", options=DELTA, names=("rate", "k")), 20),
    S("Learning: log k falls 0.2 per SD", Learners(on_k=-0.2), FalseAlarms("2dsd", "rate ~ anxiety", DELTA), 40),
    S("Learning: one rate", Learners(), Asymmetry("2dsd", options={"learning": "dual"}), 30),
    S("Learning: one rate, and a habit of repeating choices", Learners(repeats=0.15), Asymmetry("2dsd", options={"learning": "dual"}), 10),
]
# fmt: on


def answer(job: dict[str, Any], seed: int) -> dict[str, Any]:
    scenario = next(each for each in SCENARIOS if _key(each) == job["scenario"])
    table = scenario.experiment.simulate(np.random.default_rng(seed))
    sampler = {"method": job["method"], "seed": seed, "cores": 1, "progress": False}
    sampler |= {"draws": APPROXIMATE_DRAWS} if job["method"] == "approximate" else {}
    return scenario.question.ask(table, scenario.experiment, sampler)


def _key(scenario: Scenario) -> str:
    return repr((scenario.experiment, scenario.question))


def _cell(scenario: Scenario, results: list[Any]) -> str:
    answers = pd.DataFrame([result.value for result in results if result.error is None])
    troubles = {"failed": len(results) - len(answers), "not converged": np.sum(answers.get("unconverged", 0))}
    remarks = "".join(f" ({count} {trouble})" for trouble, count in troubles.items() if count)
    return (scenario.question.tell(answers) if len(answers) else "") + remarks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--method", choices=["approximate", "nuts"], help="default: both")
    parser.add_argument(
        "--only", default="", metavar="WORDS", help="the scenarios with these words in the title"
    )
    parser.add_argument("--datasets", type=int, metavar="N", help="in place of each scenario's own numbers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cores", type=int)
    args = parser.parse_args()

    code = [file.read_text(encoding="utf-8") for file in sorted(Path(__file__).parent.glob("audit/*.py"))]
    print("| What is true | Fitted | Counted | Approximate | NUTS |\n|---|---|---|---|---|")
    for scenario in [each for each in SCENARIOS if args.only in each.title]:
        cells, question = [], scenario.question
        for method in ("approximate", "nuts"):
            count = (args.datasets or getattr(scenario, method)) * (args.method in (None, method))
            jobs = [{"scenario": _key(scenario), "method": method, "dataset": n} for n in range(count)]
            results = run_jobs(answer, jobs, args.out, seed=args.seed, cores=args.cores, inputs=code)
            cells.append(_cell(scenario, results))
        fitted = ", ".join(f"`{part}`" for part in (question.model, question.formula) if part).replace(
            "|", r"\|"
        )
        print("|", " | ".join([scenario.title, fitted, question.counted, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
