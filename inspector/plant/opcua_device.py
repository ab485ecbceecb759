"""Reads an OPC UA server's tags and writes its outputs, for as long as one session lasts."""

import asyncio
import contextlib
import logging
import os
import time
from pathlib import Path
from typing import Any

from asyncua import Client, Node, ua
from asyncua.crypto import security_policies, uacrypto

from inspector.config.plant import OpcUaEndpoint, OpcUaFeed, OpcUaOutput, Tag
from inspector.domain.timing import Every
from inspector.plant.certificates import Identity, der, own_identity, require_trusted
from inspector.plant.connection import Connection, DeviceError
from inspector.plant.telegrams import Values, plain_value, scaled

# It logs each failed attempt with a trace, and whole requests at lower levels.
logging.getLogger("asyncua").setLevel(logging.CRITICAL)

_TIMEOUT_S = 2.0
_CONFIRM_S = 1.0  # A subscription is silent both about a steady value and when it has died.
_MAX_AGE_S = 2 * _CONFIRM_S + _TIMEOUT_S
_LOGIN_RETRY_S = 30.0
_DISCONNECT_TIMEOUT_S = 0.5
_SESSION_TIMEOUT_MS = 30_000  # A PLC has few sessions, and a crash leaves one behind.
_OUTPUT_PERIOD_S = 0.005
_IDLE_PERIOD_S = 0.1  # This holds for a server with no outputs.
_POLICIES = (
    security_policies.SecurityPolicyAes256Sha256RsaPss,
    security_policies.SecurityPolicyAes128Sha256RsaOaep,
    security_policies.SecurityPolicyBasic256Sha256,
)
_LOGIN_CODES = ("BadUserAccessDenied", "BadIdentityToken")
_CERTIFICATE_CODES = ("BadCertificate", "BadSecurityChecksFailed")


def serve_opcua(certificates: Path, connection: Connection) -> None:
    """Serves the connection until it closes. `certificates` is the folder of this station's."""
    settings = (connection.feeds or connection.outputs)[0]
    assert isinstance(settings, OpcUaEndpoint)
    identity = None if settings.security == "none" else own_identity(certificates)
    try:
        asyncio.run(_serve(settings, identity, connection))
    except ua.UaStatusCodeError as error:
        raise _explained(error, settings, identity) from error
    except TimeoutError as error:
        raise DeviceError(f"no answer within {_TIMEOUT_S:g} s") from error
    except ConnectionRefusedError as error:
        raise DeviceError("no server listens there") from error
    except ConnectionError as error:
        raise DeviceError("the connection was lost") from error


async def _serve(
    settings: OpcUaEndpoint, identity: Identity | None, connection: Connection
) -> None:
    client = Client(settings.url, _TIMEOUT_S)
    client.name = "Inspector"
    client.description = "Inspector"
    client.session_timeout = _SESSION_TIMEOUT_MS
    await _secure(client, settings, identity)
    if settings.user:
        client.set_user(settings.user)
        client.set_password(_password(settings))
    await client.connect()
    try:
        await _Session(client, connection).run()
    finally:
        with contextlib.suppress(Exception):
            await asyncio.wait_for(client.disconnect(), _DISCONNECT_TIMEOUT_S)
        client.disconnect_socket()


async def _secure(client: Client, settings: OpcUaEndpoint, identity: Identity | None) -> None:
    """Chooses the security policy, and checks the server before it is told any password."""
    mode = ua.MessageSecurityMode.SignAndEncrypt if identity else ua.MessageSecurityMode.None_
    endpoints = await client.connect_and_get_server_endpoints()
    offered = {point.SecurityPolicyUri: point for point in endpoints if point.SecurityMode == mode}
    if identity is None:
        if not offered:
            raise DeviceError("the server takes only secured connections; remove 'security: none'")
        return
    policy = next((policy for policy in _POLICIES if policy.URI in offered), None)
    if policy is None:
        raise DeviceError(
            "the server offers no signed and encrypted connection; "
            "turn that on there, or say 'security: none'"
        )
    certificate = uacrypto.x509_from_der(offered[policy.URI].ServerCertificate)
    assert certificate is not None
    require_trusted(certificate, settings.server_certificate, identity.certificate.parent)
    client.application_uri = identity.uri
    await client.set_security(
        policy, identity.certificate, identity.key, server_certificate=der(certificate), mode=mode
    )


def _password(settings: OpcUaEndpoint) -> str:
    if not settings.password_env:
        return settings.password or ""
    if settings.password_env not in os.environ:
        raise DeviceError(f"password_env: the variable {settings.password_env} is not set")
    return os.environ[settings.password_env]


def _explained(
    error: ua.UaStatusCodeError, settings: OpcUaEndpoint, identity: Identity | None
) -> DeviceError:
    code = ua.StatusCode(error.code).name
    if code.startswith(_LOGIN_CODES) and settings.user:
        return DeviceError(f"the server refuses this user or password ({code})", _LOGIN_RETRY_S)
    if identity and code.startswith(_CERTIFICATE_CODES):
        return DeviceError(
            f"the server does not trust this station's certificate ({code}); "
            f"give it {identity.certificate}"
        )
    if code.startswith(_LOGIN_CODES):
        also = f", or to be given this station's {identity.certificate}" if identity else ""
        return DeviceError(f"the server wants a user and password{also} ({code})")
    return DeviceError(f"the server says {code}")


class _Session:
    """Serves the feeds and outputs over a client that is connected."""

    def __init__(self, client: Client, connection: Connection) -> None:
        self._client = client
        self._connection = connection
        self._feeds = [feed for feed in connection.feeds if isinstance(feed, OpcUaFeed)]
        self._tags: dict[Node, dict[str, Tag]] = {}  # Several readings may come from one node.
        for feed in self._feeds:
            for name, tag in feed.tags.items():
                node = client.get_node(tag.node)
                self._tags.setdefault(node, {})[name] = tag
        self._types: dict[str, ua.VariantType] = {}
        self._refusals: dict[str, str | None] = {}

    async def run(self) -> None:
        connection = self._connection
        confirmation = Every(_CONFIRM_S, time.monotonic)
        if self._tags:
            interval_s = min(feed.interval_s for feed in self._feeds)
            subscription = await self._client.create_subscription(1000 * interval_s, self)
            connection.start_feed(reporting_delay_s=interval_s)
            await subscription.subscribe_data_change(list(self._tags))
        await self._confirm()
        connection.opened()
        while not connection.closing.is_set():
            is_due = confirmation.due()
            # Outputs are written again too, in case the PLC has restarted.
            await self._write(again=is_due)
            if is_due:
                await self._confirm()
            await asyncio.sleep(_OUTPUT_PERIOD_S if connection.outputs else _IDLE_PERIOD_S)
        await self._write()
        await self._write(release=True)

    def datachange_notification(self, node: Node, _: Any, data: Any) -> None:
        """Takes a changed value. asyncua calls this method by its name."""
        self._take({node: data.monitored_item.Value})

    async def _confirm(self) -> None:
        """Checks that the server runs, reads every tag, and retries outputs that were refused."""
        state, *values = await self._client.read_attributes(
            [self._client.nodes.server_state, *self._tags]
        )
        if state.Value and state.Value.Value not in (None, ua.ServerState.Running):
            raise DeviceError(f"the server's state is {ua.ServerState(state.Value.Value).name}")
        self._take(dict(zip(self._tags, values, strict=True)))
        for output in self._connection.outputs:
            assert isinstance(output, OpcUaOutput)
            if output.node not in self._types:
                await self._read_output_type(output.node)

    def _take(self, data: dict[Node, ua.DataValue]) -> None:
        values: Values = {}
        notes = dict(self._connection.health.notes)
        for node, given in data.items():
            status = given.StatusCode or ua.StatusCode()
            raw = plain_value(given.Value.Value) if status.is_good() and given.Value else None
            for name, tag in self._tags[node].items():
                values[name] = scaled(raw, tag)
                notes[name] = "" if status.is_good() else status.name
        self._connection.health.notes = notes
        self._connection.put(values, _MAX_AGE_S)

    async def _read_output_type(self, node_id: str) -> None:
        node = self._client.get_node(node_id)
        try:
            if ua.AccessLevel.CurrentWrite not in await node.get_user_access_level():
                raise ua.UaStatusCodeError(ua.StatusCodes.BadNotWritable)
            self._types[node_id] = await node.read_data_type_as_variant_type()
            self._clear_refusal(node_id)
        except ua.UaStatusCodeError as error:
            self._note_refusal(node_id, error)

    async def _write(self, *, again: bool = False, release: bool = False) -> None:
        for output, high in self._connection.changes(again=again, release=release):
            assert isinstance(output, OpcUaOutput)
            kind = self._types.get(output.node)
            if kind is None:
                continue
            level = high if kind == ua.VariantType.Boolean else int(high)
            # The value has no time stamps, because many PLCs refuse them.
            value = ua.DataValue(ua.Variant(level, kind))
            node = self._client.get_node(output.node)
            try:
                await node.write_attribute(ua.AttributeIds.Value, value)
                self._clear_refusal(output.node)
            except ua.UaStatusCodeError as error:
                self._note_refusal(output.node, error)

    def _note_refusal(self, node_id: str, error: ua.UaStatusCodeError) -> None:
        """Reports a refused output. It does not raise, so the feed and the other outputs go on."""
        self._refusals[node_id] = f"{node_id}: {ua.StatusCode(error.code).name}"
        self._report_refusals()

    def _clear_refusal(self, node_id: str) -> None:
        self._refusals[node_id] = None  # The key stays, so the order in the report does not change.
        self._report_refusals()

    def _report_refusals(self) -> None:
        refusals = [refusal for refusal in self._refusals.values() if refusal]
        self._connection.health.output_fault = ", ".join(refusals)
