"""The telegrams that the plant's PLC sends, when it works and when it does not."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from inspector.domain.readings import COIL_ID, LINE_POSITION, LINE_SPEED, WELD, Value
from tools.rough_line.scenario import DURATION_S, Episode, Scenario
from tools.rough_line.strip import Strip, TrueCoil

_BLANK_IDS = (None, "", "0", "000000", "-----", "X" * 65)


@dataclass(frozen=True)
class Telegram:
    """`values` is None for a telegram that is too garbled to read."""

    arrives_s: float
    values: dict[str, Value | None] | None
    coil: TrueCoil  # The coil that the plant took to be running when it was sent.


def telegrams(scenario: Scenario, strip: Strip) -> list[Telegram]:
    random = Random(f"feed {scenario.seed}")
    # A delay lies in one connection's buffers, and a new connection starts without it.
    reconnections = scenario.episodes("feed_drops", "kill", "restart")
    sent = []
    last_arrival_s = 0.0
    for time_s, values in _true_values(scenario, strip, random):
        faults = {e.kind: e for e in scenario.disturbances if e.covers(time_s)}
        if "feed_silent" in faults or "feed_drops" in faults:
            continue
        arrives_s = time_s + random.uniform(0, 0.01)
        late = faults.get("feed_late")
        if late and not any(e.overlaps(late.start_s - 1, time_s) for e in reconnections):
            arrives_s = min(time_s + late.amount, late.end_s)
        last_arrival_s = max(last_arrival_s, arrives_s)
        coil = _named_coil(scenario, strip, strip.travel_m(time_s))
        garbled = faults.get("feed_garbled")
        if garbled and random.random() < garbled.amount:
            sent.append(Telegram(last_arrival_s, _garbled(values, random), coil))
        else:
            sent.append(Telegram(last_arrival_s, values, coil))
    return sent


def _true_values(
    scenario: Scenario, strip: Strip, random: Random
) -> Iterator[tuple[float, dict[str, Value | None]]]:
    """What the PLC believes, which includes a wrong scale and a wrong id."""
    plan = scenario.feed
    wrong_ids = {
        episode: _wrong_id(episode, strip, random)
        for episode in scenario.episodes("id_blip", "id_blank")
    }
    scalings = scenario.episodes("feed_scaled")
    last_travel_m = strip.travel_m(0)
    gauge_m = last_travel_m if plan.gauge_resets else random.uniform(100, 5000)
    newest_coil = strip.coil_at(last_travel_m)
    last_id: str | None = newest_coil.id
    for step in range(1, int(DURATION_S / plan.period_s)):
        time_s = step * plan.period_s
        factor = next((episode.amount for episode in scalings if episode.covers(time_s)), 1.0)
        travel_m = strip.travel_m(time_s)
        gauge_m += factor * (travel_m - last_travel_m)
        last_travel_m = travel_m
        coil = strip.coil_at(travel_m)
        if plan.gauge_resets and coil.start_m > newest_coil.start_m:
            newest_coil = coil
            gauge_m = travel_m - coil.start_m
        values: dict[str, Value | None] = {}
        named = _named_coil(scenario, strip, travel_m)
        coil_id = next((name for e, name in wrong_ids.items() if e.covers(time_s)), named.id)
        if coil_id != last_id or not plan.id_on_change:
            values[COIL_ID] = coil_id
        last_id = coil_id
        if plan.has_speed:
            values[LINE_SPEED] = round(60 * strip.speed(time_s) * factor * plan.speed_error, 1)
        if plan.has_gauge:
            values[LINE_POSITION] = round(gauge_m, 3)
        if scenario.welds and scenario.welds.has_signal:
            at_sensor_m = travel_m + scenario.welds.sensor_m
            values[WELD] = float(sum(each.end_m < at_sensor_m for each in strip.coils))
        yield time_s, values


def _named_coil(scenario: Scenario, strip: Strip, travel_m: float) -> TrueCoil:
    place_m = travel_m - (scenario.welds.id_late_m if scenario.welds else 0.0)
    return strip.coil_at(min(place_m, strip.coils[-1].start_m))


def _wrong_id(episode: Episode, strip: Strip, random: Random) -> str | None:
    if episode.kind == "id_blank":
        return random.choice(_BLANK_IDS)
    index = strip.coils.index(strip.coil_at(strip.travel_m(episode.start_s)))
    return random.choice(["0", "9999", "9999", strip.coils[max(index - 1, 0)].id])


def _garbled(values: dict[str, Value | None], random: Random) -> dict[str, Value | None] | None:
    """Most garbled telegrams are refused. Some get through with one wrong number."""
    numbers = [name for name in values if name not in (COIL_ID, WELD)]
    if random.random() < 0.7:
        return None
    name = random.choice(numbers)
    value = values[name]
    assert isinstance(value, float)
    error = random.choice([-1, 1]) * random.uniform(400, 9000)
    return {**values, name: random.choice([None, value + error, value + error])}
