"""Serves named values over OPC UA, to publish results or to simulate a plant."""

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
    """Decides who may connect. A field that is None is not checked."""

    certificates: Collection[bytes] | None = None
    login: tuple[str, str] | None = None

    def get_user(
        self,
        iserver: Any,
        username: str | None = None,
        password: str | None = None,
        certificate: Any = None,
    ) -> User | None:
        """Returns None to refuse a client. asyncua calls this method by its name."""
        if self.certificates is not None and certificate not in self.certificates:
            return None
        if self.login:
            given = f"{username}\n{password}".encode()
            expected = "\n".join(self.login).encode()
            if not hmac.compare_digest(given, expected):
                return None
        return User(UserRole.User)


class Tree:
    """Holds the server's variables. The one named `Coil.Id` has the node id `ns=2;s=Coil.Id`."""

    def __init__(self, server: Server, namespace: int) -> None:
        self._server = server
        self._namespace = namespace
        self._nodes: dict[str, Node] = {}
        self._types: dict[str, ua.VariantType] = {}
        self._shown: dict[str, Published | None] = {}

    async def add(self, name: str, example: Published, *, writable: bool = False) -> None:
        """Adds a variable with the type of `example`."""
        is_list = isinstance(example, list)
        kind = ua.VariantType.String if is_list else ua.Variant(example).VariantType
        parent = await self._parent(name)
        node = await parent.add_variable(self._node_id(name), self._leaf(name), example, kind)
        await node.set_writable(writable)
        self._nodes[name] = node
        self._types[name] = kind

    async def show(self, values: Mapping[str, Published | None]) -> None:
        """Sets the variables that have changed. None means unknown, and gives a bad status."""
        for name, value in values.items():
            if name in self._shown and self._shown[name] == value:
                continue
            self._shown[name] = value
            if value is None:
                variant = ua.Variant()
                status = ua.StatusCode(ua.StatusCodes.BadNoData)
            else:
                variant = ua.Variant(value, self._types[name])
                status = ua.StatusCode(ua.StatusCodes.Good)
            data = ua.DataValue(variant, status, SourceTimestamp=datetime.now(UTC))
            await self._server.write_attribute_value(self._nodes[name].nodeid, data)

    async def read(self, name: str) -> Any:
        return await self._nodes[name].read_value()

    async def _parent(self, name: str) -> Node:
        """Returns the object that holds this name, and adds it if it is new."""
        path = name.rpartition(".")[0]
        if not path:
            return self._server.nodes.objects
        if path not in self._nodes:
            above = await self._parent(path)
            self._nodes[path] = await above.add_object(self._node_id(path), self._leaf(path))
        return self._nodes[path]

    def _node_id(self, path: str) -> ua.NodeId:
        return ua.NodeId(path, self._namespace)

    def _leaf(self, path: str) -> ua.QualifiedName:
        return ua.QualifiedName(path.rpartition(".")[2], self._namespace)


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
    # X.509 tokens are not offered, because one could replace the certificate of the channel.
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
    namespace = await server.register_namespace("urn:inspector")
    tree = Tree(server, namespace)
    for name, example in examples.items():
        await tree.add(name, example, writable=name in writable)
    await tree.show({name: None for name in examples if name not in writable})
    async with server:
        yield tree
