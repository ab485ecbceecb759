"""Builds the details that say where on a coil an alarm is."""

from inspector.config.rules import DensityRule
from inspector.domain.alarms import Alarm
from inspector.domain.frames import Stretch
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.alarms.strip_rules import Breach
from inspector.engine.booking.results import BookedDefect

_MAX_LISTED_PLACES = 30
_MIN_RANGE_M = 0.2  # Shorter strip is named by one position.


def defect_detail(booked: BookedDefect, origin: str, *, has_two_sides: bool) -> Message:
    defect = booked.change.defect
    place = Message.of(
        Code.DEFECT_PLACE_ON_SIDE if has_two_sides else Code.DEFECT_PLACE,
        coil=booked.coil_id,
        position_m=defect.position_m,
        side=defect.side,
        across_mm=defect.across_mm,
    )
    return Message.of(Code.WITH_ORIGIN, detail=place, origin=origin) if origin else place


def breach_detail(breach: Breach, end: Stretch) -> Message:
    """`end` is the place where the rule's window ends."""
    rule = breach.rule
    place: dict[str, float | str] = {
        "within_m": rule.within_m,
        "position_m": end.position_m,
        "coil": end.coil_id,
    }
    if isinstance(rule, DensityRule):
        return Message.of(Code.TOO_MANY_DEFECTS, count=rule.count, **place)
    area_percent = rule.percent * breach.share_of_limit
    return Message.of(Code.TOO_MUCH_AREA, area_percent=area_percent, **place)


def unmarked_detail(
    coil_id: str, position_m: float, length_m: float, earlier: Alarm | None
) -> Message:
    """Adds a place to those that the coil's `earlier` alarm lists, unless that is acknowledged."""
    if length_m < _MIN_RANGE_M:
        place = Message.of(Code.POSITION, position_m=position_m)
    else:
        place = Message.of(Code.POSITION_RANGE, from_m=position_m, to_m=position_m + length_m)
    if earlier is None or earlier.acknowledged:
        return Message.of(Code.NOT_MARKED, coil=coil_id, places=(place,))
    places = earlier.detail_message.values.get("places")
    if isinstance(places, tuple) and len(places) < _MAX_LISTED_PLACES:
        return Message.of(earlier.detail_message.code, coil=coil_id, places=(*places, place))
    return Message.of(Code.NOT_MARKED_AGAIN, coil=coil_id, places=(place,))
