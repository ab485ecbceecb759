"""Gives each rule and each fault the key, title and priority of its alarm."""

from collections.abc import Mapping

from inspector.config.rules import HealthRule, Rule
from inspector.domain.alarms import Cause
from inspector.domain.defects import type_label
from inspector.domain.faults import Fault


def cause_of_type(defect_type: str) -> Cause:
    return Cause(key=f"defect:{defect_type}", name=defect_type, title=type_label(defect_type))


def cause_of_rule(rule: Rule) -> Cause:
    return Cause(
        key=f"rule:{rule.name}",
        name=rule.name,
        title=rule.name,
        priority=rule.priority,
        latching=rule.latching,
    )


def cause_of_fault(fault: Fault, subject: str, settings: Mapping[str, HealthRule]) -> Cause:
    """`settings` are the station file's `alarms.health`."""
    rule = settings.get(fault.code, HealthRule())
    return Cause(
        key=fault_key(fault, subject),
        name=fault.code,
        title=fault.title,
        priority=rule.priority or fault.priority,
        latching=rule.latching,
    )


def fault_key(fault: Fault, subject: str) -> str:
    """A fault has one alarm for each subject, such as a camera, a device or a coil."""
    return f"{fault.code}:{subject}"
