"""ML-KEM and ML-DSA keys as SubjectPublicKeyInfo, PKCS#8 and certificates, in DER or PEM.

RFC 9881 defines them for ML-DSA, and ML-KEM's have the same structure. An `EncodingError`
completes a sentence that starts with the file's name.
"""

import base64
import binascii
import re
import textwrap
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import pem
from pyasn1.codec.der import decoder, encoder
from pyasn1.error import PyAsn1Error
from pyasn1.type import namedtype, tag, univ
from pyasn1_modules import rfc5280, rfc5958, rfc7292

from pqlab_analysis.decoding import decode

Encoding = Literal["raw", "pem", "der"]

OIDS = {
    "ml-dsa-44": "2.16.840.1.101.3.4.3.17",
    "ml-dsa-65": "2.16.840.1.101.3.4.3.18",
    "ml-dsa-87": "2.16.840.1.101.3.4.3.19",
    "ml-kem-512": "2.16.840.1.101.3.4.4.1",
    "ml-kem-768": "2.16.840.1.101.3.4.4.2",
    "ml-kem-1024": "2.16.840.1.101.3.4.4.3",
}
_NAMES = {oid: scheme for scheme, oid in OIDS.items()} | {
    "1.2.840.113549.1.1.1": "RSA",
    "1.2.840.10045.2.1": "an elliptic curve",
    "1.3.101.110": "X25519",
    "1.3.101.112": "Ed25519",
}
_LARGEST = 1 << 20
_MOST_BLOCKS = 200
_SEQUENCE = b"\x30"
_BEGIN = re.compile(r"-----BEGIN ([^-\n]{0,40})")
_ENCRYPTED = "holds an encrypted key; decrypt it first, as with `openssl pkey -in FILE -out PLAIN`"
_AGAIN = "copy or export it again"


def _fields(**types: Any) -> Any:
    return namedtype.NamedTypes(*(namedtype.NamedType(*each) for each in types.items()))


_OCTETS = univ.OctetString()
_PRIVATE_KEY = univ.Choice(
    componentType=_fields(
        seed=_OCTETS.subtype(implicitTag=tag.Tag(tag.tagClassContext, tag.tagFormatSimple, 0)),
        expanded=_OCTETS,
        both=univ.Sequence(componentType=_fields(seed=_OCTETS, expanded=_OCTETS)),
    )
)
_BY_LABEL = {
    "PUBLIC KEY": rfc5280.SubjectPublicKeyInfo,
    "PRIVATE KEY": rfc5958.OneAsymmetricKey,
    "CERTIFICATE": rfc5280.Certificate,
    "TRUSTED CERTIFICATE": rfc5280.Certificate,
    "ENCRYPTED PRIVATE KEY": rfc5958.EncryptedPrivateKeyInfo,
}


class EncodingError(Exception):
    """The bytes are PEM or DER, but give no key of the scheme."""


@dataclass(frozen=True)
class Sizes:
    """Of a scheme's values, in bytes. `seed` is None if it has none."""

    public: int
    expanded: int
    seed: int | None


@dataclass(frozen=True)
class Key:
    """The parts of one key pair that a file has. Nothing says yet that they belong together."""

    seed: bytes | None = field(default=None, repr=False)
    expanded: bytes | None = field(default=None, repr=False)
    public: tuple[bytes, ...] = ()


def encode_keys(scheme: str, pk: bytes, seed: bytes, encoding: Encoding) -> dict[str, bytes]:
    """Return "pk" and "sk". The secret key is its seed alone, the form that most programs read."""
    public, private = rfc5280.SubjectPublicKeyInfo(), rfc5958.OneAsymmetricKey()
    public["algorithm"]["algorithm"] = private["privateKeyAlgorithm"]["algorithm"] = OIDS[scheme]
    public["subjectPublicKey"] = univ.BitString.fromOctetString(pk)
    choice = _PRIVATE_KEY.clone()
    choice["seed"] = seed
    private["version"], private["privateKey"] = 0, encoder.encode(choice)
    files = {"pk": encoder.encode(public), "sk": encoder.encode(private)}
    if encoding == "der":
        return files
    return {"pk": _armour("PUBLIC KEY", files["pk"]), "sk": _armour("PRIVATE KEY", files["sk"])}


def _armour(label: str, der: bytes) -> bytes:
    lines = textwrap.fill(base64.b64encode(der).decode(), 64)
    return f"-----BEGIN {label}-----\n{lines}\n-----END {label}-----\n".encode()


def decode_key(content: bytes, scheme: str, sizes: Sizes, *, secret: bool) -> Key | None:
    """Return None for bytes that are neither PEM nor DER. `secret` passes over the public keys."""
    if len(content) > _LARGEST:
        raise EncodingError(f"is over {_LARGEST >> 20} MB; give a file of one key")
    objects = _from_der(content) or _from_pem(decode(content))
    if not objects:
        return None

    def of_type(kind: type) -> list[Any]:
        return [each for each in objects if isinstance(each, kind)]

    privates = of_type(rfc5958.OneAsymmetricKey)
    publics = of_type(rfc5280.SubjectPublicKeyInfo)
    certificates = of_type(rfc5280.Certificate)
    if not privates and (secret or not (publics or certificates)):
        if of_type(rfc5958.EncryptedPrivateKeyInfo):
            raise EncodingError(_ENCRYPTED)
        found = "a certificate" if certificates else "a public key"
        raise EncodingError(f"holds {found}; give the private key")
    keys = {_private_key(each, scheme, sizes) for each in privates}
    if len(keys) > 1:
        raise EncodingError(f"holds {len(keys)} private keys; give a file of one")
    key = keys.pop() if keys else Key()
    if secret:
        return key
    if certificates:
        publics.append(_leaf(certificates)["subjectPublicKeyInfo"])
    found_keys = {_public_key(each, scheme, sizes) for each in publics}
    if len(found_keys) > 1:
        raise EncodingError(f"holds {len(found_keys)} public keys; give a file of one")
    return Key(key.seed, key.expanded, (*key.public, *found_keys))


def _parse(der: bytes, spec: Any) -> tuple[Any, bytes]:
    """The object and what follows it, or None."""
    try:
        parsed, rest = decoder.decode(der, asn1Spec=spec)
    except (PyAsn1Error, OverflowError):
        return None, der
    return parsed, rest


def _from_der(content: bytes) -> list[Any]:
    if not content.startswith(_SEQUENCE):
        return []
    for kind in (*dict.fromkeys(_BY_LABEL.values()), rfc7292.PFX):
        parsed, rest = _parse(content, kind())
        if parsed is None:
            continue
        if kind is rfc7292.PFX:
            raise EncodingError("is PKCS#12; take the key out, as with `openssl pkcs12 -noenc`")
        if rest.strip():
            raise EncodingError(f"has {len(rest)} more bytes after its DER; give one object")
        return [parsed]
    return []


def _from_pem(text: str) -> list[Any]:
    """Text around the blocks is a comment, as RFC 7468 allows."""
    text = "\n".join(line.strip() for line in text.splitlines())
    labels = _BEGIN.findall(text)
    if len(labels) > _MOST_BLOCKS:
        raise EncodingError(f"has over {_MOST_BLOCKS} PEM blocks; give a file of one key")
    wanted = [label for label in labels if label in _BY_LABEL]
    if labels and not wanted:
        raise EncodingError(
            f"holds PEM's {labels[0]!r}; give a PUBLIC KEY, a PRIVATE KEY or a CERTIFICATE"
        )
    blocks = [block.as_text() for block in pem.parse(text)]
    labelled = [(_BEGIN.findall(block)[0], block) for block in blocks]
    objects = [_from_block(label, block) for label, block in labelled if label in _BY_LABEL]
    if len(objects) != len(wanted):
        raise EncodingError(f"has PEM that is cut short, or has lost its line breaks; {_AGAIN}")
    return objects


def _from_block(label: str, block: str) -> Any:
    digits = "".join("".join(block.splitlines()[1:-1]).split())
    try:
        der = base64.b64decode(digits.encode(), validate=True)
    except binascii.Error:
        raise EncodingError(f"has a {label} that is not base64; {_AGAIN}") from None
    parsed, rest = _parse(der, _BY_LABEL[label]())
    # OpenSSL puts its trust settings after a certificate.
    if parsed is None or (rest and label != "TRUSTED CERTIFICATE"):
        raise EncodingError(f"has a damaged {label}; {_AGAIN}")
    return parsed


def _leaf(certificates: list[Any]) -> Any:
    """The first of a chain in the usual order, in which each is issued by the next."""
    bodies = [certificate["tbsCertificate"] for certificate in certificates]
    for body, issuer in pairwise(bodies):
        if encoder.encode(body["issuer"]) != encoder.encode(issuer["subject"]) or (
            encoder.encode(body["issuer"]) == encoder.encode(body["subject"])
        ):
            raise EncodingError(
                f"holds {len(bodies)} certificates that are no chain from its leaf up; "
                "give the one whose key you mean"
            )
    return bodies[0]


def _require_algorithm(algorithm: Any, scheme: str) -> None:
    oid = str(algorithm["algorithm"])
    if oid != OIDS.get(scheme):
        name = _NAMES.get(oid, f"the algorithm {oid[:60]}")
        remedy = f"name that scheme, or give a key for {scheme}" if name in OIDS else "give another"
        raise EncodingError(f"holds a key for {name}, not for {scheme}; {remedy}")
    if algorithm["parameters"].isValue:
        raise EncodingError(f"gives {scheme} parameters, which its keys must not have; {_AGAIN}")


def _sized(value: bytes, size: int | None, what: str) -> bytes:
    if len(value) != size:
        raise EncodingError(f"holds {what} of {len(value)} bytes, not {size}; {_AGAIN}")
    return value


def _from_bits(bits: Any, sizes: Sizes) -> bytes:
    if len(bits) % 8:
        raise EncodingError(f"holds a public key that is not whole bytes; {_AGAIN}")
    return _sized(bits.asOctets(), sizes.public, "a public key")


def _public_key(info: Any, scheme: str, sizes: Sizes) -> bytes:
    _require_algorithm(info["algorithm"], scheme)
    return _from_bits(info["subjectPublicKey"], sizes)


def _private_key(info: Any, scheme: str, sizes: Sizes) -> Key:
    _require_algorithm(info["privateKeyAlgorithm"], scheme)
    public = [_from_bits(info["publicKey"], sizes)] if info["publicKey"].isValue else []
    parts = _private_parts(bytes(info["privateKey"]), sizes)
    seed, expanded = parts.get("seed"), parts.get("expanded")
    # OpenSSL's `oqskeypair` puts the public key after the expanded one.
    if expanded and len(expanded) == sizes.expanded + sizes.public:
        expanded, public = expanded[: sizes.expanded], [*public, expanded[sizes.expanded :]]
    return Key(
        None if seed is None else _sized(seed, sizes.seed, "a seed"),
        None if expanded is None else _sized(expanded, sizes.expanded, "an expanded key"),
        tuple(public),
    )


def _private_parts(content: bytes, sizes: Sizes) -> dict[str, bytes]:
    # OpenSSL's `bare-seed` and `bare-priv` have no inner structure, and no other form their sizes.
    if len(content) in (sizes.seed, sizes.expanded):
        return {"seed" if len(content) == sizes.seed else "expanded": content}
    choice, rest = _parse(content, _PRIVATE_KEY)
    if choice is None or rest:
        raise EncodingError(f"holds neither a seed nor an expanded key, nor both; {_AGAIN}")
    parts = choice["both"] if choice.getName() == "both" else choice
    return {name: bytes(value) for name, value in parts.items()}
