"""Attributes that a result has from one of its parts."""

from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Forwarded(Generic[T]):
    """The attribute of the same name of the owner's `part`."""

    def __init__(self, part: str, doc: str) -> None:
        self.part, self.__doc__ = part, doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: Any, owner: type | None = None) -> T:
        return self if result is None else self.read(result)  # type: ignore[return-value]

    def read(self, result: Any) -> T:
        return getattr(getattr(result, self.part), self.name)
