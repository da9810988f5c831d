"""The work behind the key commands and functions: from keys as users hold them to a run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from pqlab.key_encodings import OIDS, Encoding, EncodingError, Key, Sizes, decode_key, encode_keys
from pqlab.key_titles import TITLES, title
from pqlab_capture.bytefile import ByteFile
from pqlab_capture.device import Message, Operation, StatusError
from pqlab_capture.device.prehash import PREHASHES
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import InputError
from pqlab_capture.oneshot import Outcome, find_for_keys, run_once
from pqlab_capture.schemes.families import key_fault
from pqlab_capture.targets import Target
from pqlab_capture.values import signature_inputs, value_sizes

_UNDAMAGED = "check that it is the right file, and undamaged"


@dataclass
class KeyJobs:
    """Runs one scheme's operations. `port`, `seed` and `warn` are those of `run_once`.

    `note` is told how a file was understood, where the user may have meant something else.
    """

    target: Target
    scheme: str
    masked: bool
    port: str
    seed: int | None
    warn: Callable[[str], None]
    note: Callable[[str], None] = lambda text: None
    _sources: dict[str, ByteFile] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.scheme = self.scheme.strip().lower()

    def keygen(self, seed_file: ByteFile | None, encoding: Encoding) -> Outcome:
        """Make a key pair. Its outputs are "pk" and "sk", in the `encoding`."""
        operation = self._find("keygen")
        if encoding != "raw" and self.scheme not in OIDS:
            raise InputError(
                f"no standard gives {self.scheme} an identifier for PEM or DER; "
                "write raw keys, or choose ML-KEM or ML-DSA"
            )
        if seed_file is None:
            outcome = self._run(operation, {}, keep_coins=encoding != "raw")
            seed = outcome.outputs.get("coins", b"")
        else:
            seed, outcome = self._from_seed(seed_file)
        if encoding == "raw":
            return outcome
        return replace(
            outcome, outputs=encode_keys(self.scheme, outcome.outputs["pk"], seed, encoding)
        )

    def read(self, name: str, files: Mapping[str, ByteFile]) -> dict[str, bytes]:
        """The inputs that the files give the operation `name`. Keys get the standard's form."""
        sizes = value_sizes(self._find(name))[0]
        self._sources.update(files)
        inputs = {}
        for value, file in files.items():
            if value in ("pk", "sk"):
                inputs[value] = self._key(file, value)
                continue
            try:
                inputs[value] = self._raw(file, value, sizes[value])
            except InputError as error:
                if value != "sig":
                    raise
                # A signature of the wrong length is an invalid one, which the firmware will say.
                self.note(str(error))
                inputs[value] = file.content
        return inputs

    def run(
        self,
        name: str,
        inputs: Mapping[str, bytes],
        message: Message | None = None,
        deterministic: bool = False,
    ) -> Outcome:
        """Run the operation `name`, with a key from `read`."""
        operation = self._find(name)
        if "sig" in inputs:
            inputs = {**inputs, **signature_inputs(inputs["sig"], operation.buffers["sig"].size)}
        source = self._sources["sk" if "sk" in inputs else "pk"]
        return self._run(operation, inputs, source, message, deterministic)

    def _find(self, name: str) -> Operation:
        return find_for_keys(self.target.device, self.scheme, name, self.masked)

    def _run(
        self,
        operation: Operation,
        inputs: Mapping[str, bytes],
        source: ByteFile | None = None,
        message: Message | None = None,
        deterministic: bool = False,
        keep_coins: bool = False,
    ) -> Outcome:
        try:
            return run_once(
                self.target,
                operation,
                inputs,
                port=self.port,
                seed=self.seed,
                warn=self.warn,
                deterministic=deterministic,
                message=message,
                keep_coins=keep_coins,
            )
        except StatusError as error:
            if error.status != Status.KEY or source is None:
                raise
            key = "sk" if "sk" in inputs else "pk"
            raise InputError(
                f"{source.path} has the right size but is no {self.scheme} {TITLES[key]}: "
                f"{key_fault(self.scheme, key)}; {_UNDAMAGED}"
            ) from None

    def _sizes(self) -> Sizes:
        device = self.target.device
        keys = value_sizes(device.find(self.scheme, "keygen"))[1]
        seeded = (op for op in device.operations if str(op) == f"{self.scheme}.keygen-seed")
        return Sizes(keys["pk"], keys["sk"], next((op.buffers["seed"].size for op in seeded), None))

    def _raw(self, file: ByteFile, name: str, size: int) -> bytes:
        others = {
            title(operation.scheme, other): buffer.size
            for operation in self.target.device.operations
            for other, buffer in operation.buffers.items()
            if other in TITLES and other not in ("mu", "seed")
        }
        return file.value(size, title(self.scheme, name), others)

    def _parts(self, file: ByteFile, name: str) -> Key:
        """What a file has that was given as the "pk", the "sk" or the "seed"."""
        sizes = self._sizes()
        try:
            key = decode_key(file.unhexed, self.scheme, sizes, secret=name != "pk")
        except EncodingError as error:
            raise InputError(f"{file.path} {error}") from None
        if key is not None:
            return key
        if sizes.seed and (seed := file.as_size(sizes.seed)):
            _require_seed(file, seed, name)
            if name == "sk":
                self.note(f"{file.path} has {len(seed)} bytes, so it is read as a seed")
            return Key(seed=seed)
        size = {"pk": sizes.public, "sk": sizes.expanded, "seed": sizes.seed or 0}[name]
        try:
            value = self._raw(file, name, size)
        except InputError as error:
            if not file.content.startswith((b"\x30\x81", b"\x30\x82")):
                raise
            raise InputError(f"{error}. It starts like DER, but is no whole key in DER") from None
        return Key(public=(value,)) if name == "pk" else Key(expanded=value)

    def _key(self, file: ByteFile, name: str) -> bytes:
        key = self._parts(file, name)
        if key.seed is not None:
            return self._expand(file, key, key.seed).outputs[name]
        if key.expanded is None:
            return key.public[0]
        if name == "sk" and not key.public:
            return key.expanded
        derive = self.target.device.find(self.scheme, "derive-pk")
        pair = {**self._run(derive, {"sk": key.expanded}, file).outputs, "sk": key.expanded}
        _require_agreement(file, key, pair)
        return pair[name]

    def _from_seed(self, file: ByteFile) -> tuple[bytes, Outcome]:
        if self.seed is not None:
            raise InputError("keys from a given seed draw no coins; leave out the seed for tests")
        if self._sizes().seed is None:
            raise InputError(f"{self.scheme} keys have no seed; make them without one")
        key = self._parts(file, "seed")
        if key.seed is None:
            raise InputError(f"{file.path} holds an expanded key without its seed; give a seed")
        return key.seed, self._expand(file, key, key.seed)

    def _expand(self, file: ByteFile, key: Key, seed: bytes) -> Outcome:
        outcome = self._run(self._find("keygen-seed"), {"seed": seed})
        _require_agreement(file, key, outcome.outputs)
        return outcome


def prehash_named(name: str | None, weaker: bool) -> str | None:
    """ACVP's name for a hash function, from any usual spelling, such as "sha512"."""
    if name is None:
        if weaker:
            raise InputError("there is no prehash to allow as weaker; name one, or leave that out")
        return None

    def plain(spelling: str) -> str:
        return re.sub(r"[-_/ ]", "", spelling.lower().replace("sha2-", "sha"))

    for known in PREHASHES:
        if plain(known) == plain(name):
            return known
    raise InputError(f"there is no prehash {name!r}; choose from {', '.join(PREHASHES)}")


def _require_seed(file: ByteFile, seed: bytes, name: str) -> None:
    """Only its size marks a bare seed, and a key from a public or guessable one is no secret."""
    if name == "pk":
        raise InputError(
            f"{file.path} has {len(seed)} bytes, too few for a public key; "
            "if it is a secret seed, make its public key with keygen"
        )
    if seed == file.content and seed.isascii() and "".join(seed.decode().split()).isprintable():
        raise InputError(
            f"{file.path} holds {len(seed)} bytes of text; "
            f"a seed is {len(seed)} random bytes, or their {2 * len(seed)} hex digits"
        )


def _require_agreement(file: ByteFile, key: Key, pair: Mapping[str, bytes]) -> None:
    if key.expanded not in (None, pair["sk"]):
        raise InputError(f"{file.path} holds a seed and an expanded key that differ; {_UNDAMAGED}")
    if any(public != pair["pk"] for public in key.public):
        raise InputError(f"{file.path} holds a public key of another private key; {_UNDAMAGED}")
