"""Key files, put together byte by byte from RFC 5280, 5958 and 9881."""

import base64

ML_DSA_44_OID = bytes.fromhex("608648016503040311")
ML_DSA_65_OID = bytes.fromhex("608648016503040312")
ML_KEM_512_OID = bytes.fromhex("608648016503040401")


def tlv(tag, *parts):
    content = b"".join(parts)
    size = len(content).to_bytes((len(content).bit_length() + 7) // 8 or 1)
    return (
        bytes([tag]) + (size if len(content) < 128 else bytes([128 + len(size)]) + size) + content
    )


def spki(oid, pk, parameters=b""):
    return tlv(0x30, tlv(0x30, tlv(6, oid), parameters), tlv(3, b"\0", pk))


def pkcs8(oid, private, pk=None):
    version, public = (b"\1", tlv(0x81, b"\0", pk)) if pk else (b"\0", b"")
    return tlv(0x30, tlv(2, version), tlv(0x30, tlv(6, oid)), tlv(4, private), public)


def private_forms(seed, sk, pk):
    """What PKCS#8 can hold, by the names of OpenSSL's `output_formats`."""
    return {
        "seed-only": tlv(0x80, seed),
        "priv-only": tlv(4, sk),
        "seed-priv": tlv(0x30, tlv(4, seed), tlv(4, sk)),
        "oqskeypair": tlv(4, sk, pk),
        "bare-seed": seed,
        "bare-priv": sk,
    }


def certificate(key_info, subject, issuer):
    """Its signature is not valid."""

    def name(text):
        return tlv(0x30, tlv(0x31, tlv(0x30, tlv(6, b"\x55\4\3"), tlv(12, text.encode()))))

    algorithm = tlv(0x30, tlv(6, ML_DSA_44_OID))
    validity = tlv(0x30, *[tlv(0x17, b"260101000000Z")] * 2)
    body = tlv(0x30, tlv(2, b"\1"), algorithm, name(issuer), validity, name(subject), key_info)
    return tlv(0x30, body, algorithm, tlv(3, bytes(9)))


def armour(label, der):
    return f"-----BEGIN {label}-----\n{base64.encodebytes(der).decode()}-----END {label}-----\n"
