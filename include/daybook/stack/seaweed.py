"""SeaweedFS's secrets. Without them, any user of the machine could reach the lake through its inner ports."""

import json
from datetime import UTC, datetime
from pathlib import Path

from daybook.stack.state import State, write_private

PARTS = ("master", "volume", "filer", "s3", "client")
SIGNED = ("signing", "signing.read", "filer_signing", "filer_signing.read")
CERTIFICATE = "seaweed.pem"
# For `weed shell`: rewrite each volume that holds any deleted byte.
VACUUM = "lock\nvolume.vacuum -garbageThreshold=1e-12\nunlock\n"


def write_keys(state: State, folder: Path) -> list[Path]:
    """`folder` is where SeaweedFS looks for its configuration. Returns the files."""
    certificate = folder / CERTIFICATE
    if not certificate.exists():
        write_private(certificate, _new_certificate())
    write_private(folder / "s3.json", _identities(state))
    write_private(folder / "security.toml", _security(state, certificate))
    return [certificate, folder / "s3.json", folder / "security.toml"]


def _identities(state: State) -> str:
    """With an identity configured, S3 refuses anonymous requests."""
    credentials = {"accessKey": state.s3_key, "secretKey": state.secret("s3")}
    identity = {"name": "daybook", "credentials": [credentials], "actions": ["Admin", "Read", "Write", "List"]}
    return json.dumps({"identities": [identity]})


def _security(state: State, certificate: Path) -> str:
    """Signing keys close the volume server's HTTP port. Each gRPC port asks its clients for the certificate."""
    path = json.dumps(str(certificate), ensure_ascii=False)
    sections = [f'[jwt.{name}]\nkey = "{state.secret("seaweed")}"\n' for name in SIGNED]
    sections.append(f"[grpc]\nca = {path}\n")
    sections += [f"[grpc.{part}]\ncert = {path}\nkey = {path}\n" for part in PARTS]
    return "".join(sections)


def _new_certificate() -> str:
    """With its key. It is its own authority, so it does not end."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=daybook")
    draft = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime(2000, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(9999, 1, 1, tzinfo=UTC),
    )
    certificate = draft.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    return (certificate + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())).decode()
