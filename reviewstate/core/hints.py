"""The few names that hooks need from `typing`, whose import would be a sixth of their own time.

Type checkers see the real ones.
"""

from operator import itemgetter

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "ClassVar", "NamedTuple"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, BinaryIO, ClassVar, NamedTuple
else:
    Any = BinaryIO = ClassVar = object

    class _WithoutDict(type):
        def __new__(cls, name, bases, body):
            return super().__new__(cls, name, bases, {**body, "__slots__": ()})

    class NamedTuple(tuple, metaclass=_WithoutDict):
        """Not on `namedtuple`, which compiles code for each class: a tenth of that time again."""

        def __init_subclass__(cls):
            cls._fields = cls.__match_args__ = tuple(cls.__annotations__)
            cls._field_defaults = {f: vars(cls)[f] for f in cls._fields if f in vars(cls)}
            for index, field in enumerate(cls._fields):
                setattr(cls, field, property(itemgetter(index)))

        def __new__(cls, *values, **named):
            try:
                for field in cls._fields[len(values) :]:
                    values += (named.pop(field) if field in named else cls._field_defaults[field],)
            except KeyError as error:
                raise TypeError(f"{cls.__name__} needs {error}") from None
            if named or len(values) > len(cls._fields):
                raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}, each once")
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values):
            return cls(*values)

        def _replace(self, /, **changes):
            values = [*map(changes.pop, self._fields, self)]
            return type(self)(*values, **changes)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"
