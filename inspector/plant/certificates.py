"""Makes this station's own OPC UA certificate, and checks the certificates of servers."""

import os
import socket
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from asyncua.crypto import cert_gen
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from inspector.plant.connection import DeviceError

_VALID_DAYS = 20 * 365  # A certificate that runs out would stop a line that nobody had touched.
_making = threading.Lock()


@dataclass(frozen=True)
class Identity:
    """Holds the files of a certificate and of its private key, and the certificate's URI."""

    certificate: Path
    key: Path
    uri: str


def own_identity(folder: Path, name: str = "station") -> Identity:
    """Returns this station's identity. It is made once and kept, since others have to trust it."""
    certificate = folder / f"{name}.der"
    key = folder / f"{name}-key.pem"
    with _making:
        if not (certificate.is_file() and key.is_file()):
            _make(certificate, key, name)
    extensions = read_certificate(certificate).extensions
    names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    uris = names.get_values_for_type(x509.UniformResourceIdentifier)
    return Identity(certificate, key, uris[0])


def read_certificate(path: Path) -> x509.Certificate:
    try:
        data = path.read_bytes()
        if b"-----BEGIN" in data:
            return x509.load_pem_x509_certificate(data)
        return x509.load_der_x509_certificate(data)
    except OSError as error:
        raise DeviceError(f"the certificate {path}: {error.strerror}") from error
    except ValueError as error:
        raise DeviceError(f"{path} is not a certificate in DER or PEM form") from error


def require_trusted(offered: x509.Certificate, trusted: Path | None, folder: Path) -> None:
    """Raises `DeviceError` unless the offered certificate is the trusted one, and is valid now.

    An unknown certificate is saved in `folder`, so that an engineer can check it and then name it.
    """
    if trusted is None or read_certificate(trusted) != offered:
        thumbprint = offered.fingerprint(hashes.SHA1()).hex()  # OPC UA tools show this form.
        saved = folder / f"offered-{thumbprint[:12]}.der"
        if not saved.is_file():
            folder.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(der(offered))
        cause = f"is not the one in {trusted.name}" if trusted else "is not trusted yet"
        raise DeviceError(
            f"the server's certificate {cause}. If its thumbprint {thumbprint} is right, "
            f"set server_certificate to {saved}"
        )
    if not offered.not_valid_before_utc <= datetime.now(UTC) <= offered.not_valid_after_utc:
        raise DeviceError(
            f"the server's certificate is valid only from {offered.not_valid_before_utc:%Y-%m-%d} "
            f"to {offered.not_valid_after_utc:%Y-%m-%d}; renew it, or check this PC's clock"
        )


def der(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(Encoding.DER)


def _make(certificate: Path, key: Path, name: str) -> None:
    host = socket.gethostname()
    private_key = cert_gen.generate_private_key()
    made = cert_gen.generate_self_signed_app_certificate(
        private_key,
        f"Inspector {name}",
        {},
        [x509.UniformResourceIdentifier(f"urn:{host}:inspector:{name}"), x509.DNSName(host)],
        [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH],
        days=_VALID_DAYS,
    )
    key.parent.mkdir(parents=True, exist_ok=True)
    with open(key, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(cert_gen.dump_private_key_as_pem(private_key))
    certificate.write_bytes(der(made))
