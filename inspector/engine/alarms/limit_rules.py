"""The limit rules, which compare a reading with its low and high limits."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from inspector.config.rules import AlarmRules, LimitRule
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.readings import reading_key
from inspector.engine.inputs.readings import SensorValue


class _State(NamedTuple):
    is_outside: bool
    since_s: float


class LimitResult(NamedTuple):
    rule: LimitRule
    detail: Message | None  # None if the reading is within its limits.


class LimitRules:
    """A reading must stay outside or inside its limits for the rule's delay, before that counts."""

    def __init__(self, rules: AlarmRules, now_s: float) -> None:
        self.rules = [rule for rule in rules.rules if isinstance(rule, LimitRule)]
        self._states = dict.fromkeys(self.rules, _State(is_outside=False, since_s=now_s))

    def check(self, sensed: Mapping[str, SensorValue], now_s: float) -> Iterator[LimitResult]:
        """Yields nothing for a rule whose reading is missing, so its alarm stays as it is."""
        for rule, state in self._states.items():
            reading = sensed.get(reading_key(rule.parameter))
            if reading is None:
                self._states[rule] = state._replace(since_s=now_s)
                continue
            detail = _breach_of(rule, reading)
            is_outside = detail is not None
            if is_outside != state.is_outside:
                self._states[rule] = _State(is_outside, now_s)
            if now_s - self._states[rule].since_s >= rule.delay_s:
                yield LimitResult(rule, detail)


def _breach_of(rule: LimitRule, reading: SensorValue) -> Message | None:
    if rule.low is not None and reading.value < rule.low:
        return _detail(Code.BELOW_LIMIT, rule.parameter, reading, rule.low)
    if rule.high is not None and reading.value > rule.high:
        return _detail(Code.ABOVE_LIMIT, rule.parameter, reading, rule.high)
    return None


def _detail(code: Code, name: str, reading: SensorValue, limit: float) -> Message:
    if reading.unit:
        value = Message.of(Code.QUANTITY, value=reading.value, unit=reading.unit)
    else:
        value = Message.of(Code.NUMBER, value=reading.value)
    return Message.of(code, name=name, value=value, limit=limit)
