"""The simulator's errors. Each message is one line."""


class ImageError(ValueError):
    """A file is no usable firmware, or lacks what was asked of it."""


class FaultError(RuntimeError):
    """The simulated chip stopped. The message gives the cause and the place."""


class ToolchainError(RuntimeError):
    """The cross compiler is missing, or refused a source."""
