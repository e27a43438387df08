"""A rule of learning of one's own: the option that was not chosen fades toward 0.

pystan2dsd fit trials.csv --reward reward --context block --model 2dsd --learning examples/forgetting.py --out results
"""

import pystan2dsd as p2


class Forgetting(p2.Rule):
    name = "forgetting"
    title = "values learnt by the delta rule, which fade while their option is not chosen"
    parameters = (
        p2.Parameter("rate", "learning rate", "logit", prior=(-1, 1.5)),
        p2.Parameter(
            "fading", "share of its value that an option loses when passed over", "logit", prior=(-2, 1)
        ),
    )
    stan = """
    real forgetting_update(real value, real outcome, int shown, int chosen, real rate, real fading) {
      return value + shown * rate * (outcome - value) - (1 - chosen) * fading * value;
    }
    """

    def update(self, value, outcome, shown, chosen, p):
        return value + shown * p["rate"] * (outcome - value) - (1 - chosen) * p["fading"] * value
