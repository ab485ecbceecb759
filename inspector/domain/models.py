"""Which model gave a result."""

from dataclasses import dataclass

from inspector.domain.parameters import Parameter


@dataclass(frozen=True)
class ModelIdentity:
    name: str
    sha256: str
    types: tuple[str, ...]
    parameters: tuple[Parameter, ...] = ()
    simulated: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} ({self.sha256[:8]})"
