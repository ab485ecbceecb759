"""An OPC UA server of named values, for publishing results and for standing in for a plant."""

import hmac
import logging
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from asyncua import Node, Server, ua
from asyncua.crypto.permission_rules import User, UserRole

from inspector.plant.certificates import Identity

logging.getLogger("asyncua").setLevel(logging.CRITICAL)

Published = bool | int | float | str | datetime | list[str]


@dataclass(frozen=True)
class Admission:
    """Who may connect. What is None is not asked for."""

    certificates: Collection[bytes] | None = None
    login: tuple[str, str] | None = None

    def get_user(
        self,
        iserver: Any,
        username: str | None = None,
        password: str | None = None,
        certificate: Any = None,
    ) -> User | None:
        known = self.certificates is None or certificate in self.certificates
        given = f"{username}\n{password}".encode()
        logged_in = not self.login or hmac.compare_digest(given, "\n".join(self.login).encode())
        return User(UserRole.User) if known and logged_in else None


class Tree:
    """Variables in namespace 2, where the one named `Coil.Id` has the node id `ns=2;s=Coil.Id`."""

    def __init__(self, server: Server, namespace: int) -> None:
        self._server, self._namespace = server, namespace
        self._nodes: dict[str, Node] = {}
        self._types: dict[str, ua.VariantType] = {}
        self._shown: dict[str, Published | None] = {}

    async def add(self, name: str, example: Published, *, writable: bool = False) -> None:
        kind = (
            ua.VariantType.String if isinstance(example, list) else ua.Variant(example).VariantType
        )
        parent, leaf = await self._parent(name), name.rpartition(".")[2]
        node = await parent.add_variable(*self._names(name, leaf), example, kind)
        await node.set_writable(writable)
        self._nodes[name], self._types[name] = node, kind

    async def show(self, values: Mapping[str, Published | None]) -> None:
        """None is a value that is not known, and has a bad status."""
        for name, value in values.items():
            if name in self._shown and self._shown[name] == value:
                continue
            self._shown[name] = value
            data = ua.DataValue(
                ua.Variant() if value is None else ua.Variant(value, self._types[name]),
                ua.StatusCode(ua.StatusCodes.BadNoData if value is None else ua.StatusCodes.Good),
                SourceTimestamp=datetime.now(UTC),
            )
            await self._server.write_attribute_value(self._nodes[name].nodeid, data)

    async def read(self, name: str) -> Any:
        return await self._nodes[name].read_value()

    async def _parent(self, name: str) -> Node:
        if not (path := name.rpartition(".")[0]):
            return self._server.nodes.objects
        if path not in self._nodes:
            above = await self._parent(path)
            self._nodes[path] = await above.add_object(*self._names(path, path.rpartition(".")[2]))
        return self._nodes[path]

    def _names(self, path: str, leaf: str) -> tuple[ua.NodeId, ua.QualifiedName]:
        return ua.NodeId(path, self._namespace), ua.QualifiedName(leaf, self._namespace)


@asynccontextmanager
async def serving(
    url: str,
    examples: Mapping[str, Published],
    identity: Identity | None,
    admission: Admission,
    writable: Collection[str] = (),
) -> AsyncIterator[Tree]:
    """Listens at `url` alone. With an identity, it takes only signed and encrypted sessions."""
    server = Server(user_manager=admission)
    await server.init()
    server.set_server_name("Inspector")
    server.set_endpoint(url)
    server.allow_remote_admin(False)
    # Not X.509 tokens, which could stand in for the certificate of the channel.
    server.set_identity_tokens(
        [ua.UserNameIdentityToken if admission.login else ua.AnonymousIdentityToken]
    )
    policies = ua.SecurityPolicyType
    if identity:
        await server.set_application_uri(identity.uri)
        await server.load_certificate(identity.certificate)
        await server.load_private_key(identity.key)
        server.set_security_policy(
            [policies.Basic256Sha256_SignAndEncrypt, policies.Aes256Sha256RsaPss_SignAndEncrypt]
        )
    else:
        server.set_security_policy([policies.NoSecurity])
    tree = Tree(server, await server.register_namespace("urn:inspector"))
    for name, example in examples.items():
        await tree.add(name, example, writable=name in writable)
    await tree.show({name: None for name in examples if name not in writable})
    async with server:
        yield tree
