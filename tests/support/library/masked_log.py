"""Reads the log of support_masked_log.c."""

import struct
from collections import Counter

import numpy as np

from pqlab_capture.schemes.replay import Release, Tag
from support.library import shares

LOG = 0x10004000
ABSORBED, WIDENED, LIFTED = range(100, 103)


def logged(m4, operation):
    """The result of `operation`, and the records of support_masked_log.c."""
    m4.call("support_log_to", LOG)
    result = operation()
    log, records = m4.machine.read(LOG, m4.call("support_log_to", 0) - LOG), []
    while log:
        kind, length = struct.unpack_from("<II", log)
        records.append((kind, bytes(log[8 : 8 + length])))
        log = log[8 + length :]
    return result, records


def releases(records):
    return [Release(Tag(kind), value) for kind, value in records if kind < ABSORBED]


def uses(records, kind):
    """How often each value was used, and how often each share."""
    pairs = [np.frombuffer(data, np.uint8).reshape(2, -1) for each, data in records if each == kind]
    return Counter(map(shares.boolean_value, pairs)), Counter(map(bytes, np.concatenate(pairs)))
