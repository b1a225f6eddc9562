"""`gaitgate https`: a private authority that can vouch for one host name and no other."""

import re
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from gaitgate.edges.files import write_private
from gaitgate.edges.store.disk import hand_over, make_folder
from gaitgate.edges.web.https import tls_context
from gaitgate.edges.web.settings import HttpsSettings
from gaitgate.errors import GaitgateError

AUTHORITY_DAYS = 20 * 365
SERVER_DAYS = 820  # Apple's devices accept at most 825


def issue(folder: Path, host: str) -> dict[str, Path]:
    """Returns the files, by their keys in `web.https`. An earlier authority for `host` is kept."""
    name, constraints = _names(host)
    make_folder(folder)
    files = {
        "certificate": folder / f"{host}.crt",
        "key_file": folder / f"{host}.key",
        "authority": folder / f"{host}.authority.crt",
    }
    signer_file = folder / f"{host}.authority.key"
    if signer_file.exists() and files["authority"].exists():
        signer = serialization.load_pem_private_key(signer_file.read_bytes(), None)
        if not isinstance(signer, ec.EllipticCurvePrivateKey):
            raise GaitgateError(f"{signer_file} was not made by gaitgate; move it away")
        issuer = x509.load_pem_x509_certificate(files["authority"].read_bytes()).subject
    else:
        issuer = _subject(f"gaitgate authority for {host}")
        signer = ec.generate_private_key(ec.SECP256R1())
        signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        authority = (
            _draft(issuer, issuer, signer, AUTHORITY_DAYS)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(signs, critical=True)
            .add_extension(constraints, critical=True)
        )
        _save(files["authority"], signer_file, authority.sign(signer, hashes.SHA256()), signer)
    key = ec.generate_private_key(ec.SECP256R1())
    signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    server = (
        _draft(_subject(f"gaitgate at {host}"), issuer, key, SERVER_DAYS)
        .add_extension(x509.SubjectAlternativeName([name]), critical=False)
        .add_extension(signed_by, critical=False)
    )
    _save(files["certificate"], files["key_file"], server.sign(signer, hashes.SHA256()), key)
    return files


async def check_certificate(settings: HttpsSettings) -> str:
    tls_context(settings)
    ends = x509.load_pem_x509_certificate(settings.certificate.read_bytes()).not_valid_after_utc
    if ends < datetime.now(UTC):
        raise GaitgateError(f"{settings.certificate} expired on {ends:%Y-%m-%d}; renew it")
    return f"the certificate is valid until {ends:%Y-%m-%d}"


def fingerprint(certificate: Path) -> str:
    loaded = x509.load_pem_x509_certificate(certificate.read_bytes())
    return loaded.fingerprint(hashes.SHA256()).hex(":").upper()


def _names(host: str) -> tuple[x509.GeneralName, x509.NameConstraints]:
    """A kind of name that is not constrained would be permitted, so both kinds are."""
    if re.fullmatch(r"([a-z0-9-]{1,63}\.){0,8}[a-z][a-z0-9-]{0,62}", host):
        everywhere = [x509.IPAddress(ip_network(network)) for network in ("0.0.0.0/0", "::/0")]
        return x509.DNSName(host), x509.NameConstraints([x509.DNSName(host)], everywhere)
    try:
        address = ip_address(host)
    except ValueError:
        raise GaitgateError(f"{host!r}: give a name like gate.home.arpa, or an address") from None
    only = [x509.IPAddress(ip_network(address)), x509.DNSName("invalid")]
    return x509.IPAddress(address), x509.NameConstraints(only, None)


def _subject(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text[:64])])


def _draft(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, days: int
) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - timedelta(days=1)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=days))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )


def _save(
    file: Path, key_file: Path, certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey
) -> None:
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_private(key_file, secret.decode())
    write_private(file, certificate.public_bytes(pem).decode(), 0o644)
    hand_over(key_file)
    hand_over(file)
