"""What a stored campaign's classes are called."""

import re

from pqlab_analysis.traces.campaign.layout import Attributes

# Format version 1 does not store the names. These are those of the experiments that it could
# hold, so a new experiment needs no entry. The first match counts.
_OF_VERSION_1 = {
    r".+\.decaps\.accept": ("true key", "random key"),
    r".+\.decaps\.near-miss": ("near miss", "total mismatch"),
    r".+\.decaps\.oracle": ("m' = 0", "m' = one bit"),
    r".+\.(decaps|inner-product|sign\.rejected)": ("fixed key", "random key"),
    r".+\.inner-product\.(ciphertext|public)": ("fixed ciphertext", "random ciphertext"),
    r".+\.encaps": ("fixed message", "random message"),
    r".+\.sign": ("fixed secrets", "random secrets"),
    r"s?ntru.+\.keygen": ("fixed coins", "random coins"),
    r"(ml-dsa|dilithium).+\.keygen": ("fixed seed", "random seed"),
    r".+\.keygen": ("fixed seeds", "random seeds"),
    r"gadget\.compare": ("equal", "unequal"),
    r"gadget\.select": ("accept", "reject"),
    r"gadget\.within": ("within", "beyond"),
    r"gadget\..+|keccak\.sha3-512": ("fixed input", "random input"),
    r"keccak\.f1600": ("fixed state", "random state"),
}
_OF_OWN_CODE = ("fixed secret", "random secret")


def class_names(stored: Attributes) -> tuple[str, str]:
    """The names of classes 0 and 1."""
    if "class_names" in stored:
        first, second = stored["class_names"]
        return first, second
    settings = stored["settings"]
    known = (n for p, n in _OF_VERSION_1.items() if re.fullmatch(p, settings["experiment"]))
    first, second = next(known, _OF_OWN_CODE)
    return second if settings["classes"] else first, second
