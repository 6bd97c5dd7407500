"""`dataclasses.dataclass` for the modules that every command imports.

The standard decorator compiles up to six methods for each class, which for mirtool's classes is a
quarter of the time that checking a small file takes. This one compiles `__init__`, `__eq__` and
`__hash__` when they are first used, and shares the other methods. Its classes are ordinary
dataclasses to `dataclasses.replace`, to Pydantic and to `match`.
"""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import MISSING, Field, FrozenInstanceError, fields
from functools import partial
from types import MemberDescriptorType
from typing import Any, TypeVar, cast, dataclass_transform, overload

C = TypeVar("C", bound=type)


@overload
def dataclass(cls: C, /) -> C: ...
@overload
def dataclass(
    *, frozen: bool = ..., slots: bool = ..., kw_only: bool = ..., eq: bool = ..., repr: bool = ...
) -> Callable[[C], C]: ...
@dataclass_transform(field_specifiers=(dataclasses.field,))
def dataclass(cls: Any = None, /, **options: bool) -> Any:
    """Make a dataclass. `InitVar` and `order` are not supported."""
    return _make(cls, **options) if cls else partial(_make, **options)


def _make(
    cls: Any, frozen: bool = False, eq: bool = True, repr: bool = True, **options: bool
) -> type:
    # Without a docstring, the standard decorator computes a signature for one.
    cls.__doc__ = cls.__doc__ or cls.__name__
    cls = dataclasses.dataclass(cls, init=False, eq=False, repr=False, **options)
    methods: dict[str, object] = {"__init__": _Lazy(cls, "__init__", partial(_init, frozen))}
    if eq:
        methods["__eq__"] = _Lazy(cls, "__eq__", _eq)
        methods["__hash__"] = _Lazy(cls, "__hash__", _hash) if frozen else None
    if repr:
        methods["__repr__"] = _repr
    if frozen:
        methods |= {"__setattr__": _refuse, "__delattr__": _refuse, "__setstate__": _set_state}
    for name, method in methods.items():
        if vars(cls).get(name) is None:
            setattr(cls, name, method)
    return cls  # type: ignore[no-any-return]


def getter(*names: str) -> Callable[[Any], tuple[Any, ...]]:
    """Like `operator.attrgetter`, but compiled, which reads a dozen slots in half the time."""
    return cast("Callable[[Any], tuple[Any, ...]]", eval(f"lambda each: {_values('each', names)}"))


class _Lazy:
    """A method that is compiled, and replaces this descriptor, when it is first looked up."""

    def __init__(self, cls: type, name: str, write: Callable[[type], str]) -> None:
        self.cls, self.name, self.write = cls, name, write

    def __get__(self, instance: object, owner: type) -> object:
        scope: dict[str, Any] = {"_MISSING": MISSING}
        for field in fields(self.cls):
            scope[f"_{field.name}_"] = _default(field)
            scope[f"_set_{field.name}"] = _setter(self.cls, field.name)
        exec(f"def {self.name}{self.write(self.cls)}", scope)
        method = scope[self.name]
        method.__qualname__ = f"{self.cls.__qualname__}.{self.name}"
        setattr(self.cls, self.name, method)
        return method.__get__(instance, owner)


def _default(field: Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory


def _setter(cls: type, name: str) -> Callable[[object, object], None]:
    """A setter for a field of a frozen object. A slot's own is twice as quick as `object`'s."""
    if isinstance(slot := getattr(cls, name, None), MemberDescriptorType):
        return slot.__set__
    return lambda self, value: object.__setattr__(self, name, value)


def _init(frozen: bool, cls: type) -> str:
    positional, lines = ["self"], []
    named: list[str] = []
    for field in fields(cls):
        name = value = parameter = field.name
        if field.default_factory is not MISSING:
            parameter = f"{name}=_MISSING"
            value = f"_{name}_() if {name} is _MISSING else {name}" if field.init else f"_{name}_()"
        elif field.default is not MISSING:
            parameter, value = f"{name}=_{name}_", name if field.init else f"_{name}_"
        elif not field.init:
            continue
        if field.init:
            (named if field.kw_only else positional).append(parameter)
        lines.append(f"_set_{name}(self, {value})" if frozen else f"self.{name} = {value}")
    lines.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    return f"({', '.join([*positional, '*', *named] if named else positional)}): {'; '.join(lines)}"


def _values(owner: str, names: Iterable[str]) -> str:
    return f"({''.join(f'{owner}.{name},' for name in names)})"


def _eq(cls: type) -> str:
    compared = [each.name for each in fields(cls) if each.compare]
    same = f"{_values('self', compared)} == {_values('other', compared)}"
    return f"(self, other): return {same} if other.__class__ is self.__class__ else NotImplemented"


def _hash(cls: type) -> str:
    hashed = [
        each.name for each in fields(cls) if (each.compare if each.hash is None else each.hash)
    ]
    return f"(self): return hash({_values('self', hashed)})"


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse(self: object, name: str, value: object = None) -> None:
    raise FrozenInstanceError(f"cannot change the field {name!r}; use dataclasses.replace")


def _set_state(self: object, state: Any) -> None:
    """Restore a frozen object for `pickle` and `copy`. With slots, its state is in two parts."""
    for part in state if isinstance(state, tuple) else (state,):
        for name, value in (part or {}).items():
            object.__setattr__(self, name, value)
