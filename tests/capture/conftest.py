from support.fixtures.booted import target

__all__ = ["target"]
