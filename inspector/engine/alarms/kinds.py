"""Gives each rule and each fault the key, title and priority of its alarm."""

from collections.abc import Mapping

from inspector.config.rules import HealthRule, Rule
from inspector.domain.alarms import AlarmKind
from inspector.domain.faults import Fault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message


def kind_of_type(defect_type: str) -> AlarmKind:
    title = Message.of(Code.DEFECT_TYPE, type=defect_type)
    return AlarmKind(key=f"defect:{defect_type}", name=defect_type, title=title)


def kind_of_rule(rule: Rule) -> AlarmKind:
    return AlarmKind(
        key=f"rule:{rule.name}",
        name=rule.name,
        title=Message.of_text(rule.name),
        priority=rule.priority,
        latching=rule.latching,
    )


def kind_of_fault(fault: Fault, subject: str, settings: Mapping[str, HealthRule]) -> AlarmKind:
    """`settings` are the station file's `alarms.health`."""
    rule = settings.get(fault.code, HealthRule())
    return AlarmKind(
        key=fault_key(fault, subject),
        name=fault.code.value,
        title=Message(fault.code),
        priority=rule.priority or fault.priority,
        latching=rule.latching,
    )


def fault_key(fault: Fault, subject: str) -> str:
    """A fault has one alarm for each subject, such as a camera, a device or a coil."""
    return f"{fault.code}:{subject}"
