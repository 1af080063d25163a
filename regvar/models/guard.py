"""The guard: refuses a candidate that breaks a rule or reads badly. The label is checked later."""

import re
from collections.abc import Sequence

from regvar.files import CRITIC
from regvar.models.critic import load_critic
from regvar.models.grammar import EMPHASIS
from regvar.models.pretrained import once
from regvar.models.protect import tidied
from regvar.models.rules import broken_rule

MAX_ODDS = 0.4  # of a fault, by the critic
OPENING_EMPHASIS = re.compile(rf"^(?:{EMPHASIS}) ", re.IGNORECASE)  # a fault to the critic, but usual in reviews

Pair = tuple[str, str]


_critic = once(lambda: load_critic(CRITIC))


def _plain(text: str) -> str:
    return OPENING_EMPHASIS.sub("", tidied(text))


def fault_odds(pairs: Sequence[Pair]) -> list[float]:
    """By the critic, where each output departs from its source."""
    return _critic()([(_plain(source), _plain(output)) for source, output in pairs]).tolist()


def refusals(pairs: Sequence[Pair]) -> list[str | None]:
    """For each (source, candidate), why it is refused, or None. The rules come first and spare the critic."""
    reasons = {pair: broken_rule(*pair) for pair in dict.fromkeys(pairs)}
    standing = [pair for pair, reason in reasons.items() if not reason]
    reasons |= {pair: "grammar" for pair, odds in zip(standing, fault_odds(standing), strict=True) if odds > MAX_ODDS}
    return [reasons[pair] for pair in pairs]
