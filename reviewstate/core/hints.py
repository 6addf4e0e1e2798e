"""The few names that hooks need from `typing`, whose import would be a sixth of their own time.

Type checkers see the real ones.
"""

from collections import namedtuple

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "ClassVar", "NamedTuple"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, BinaryIO, ClassVar, NamedTuple
else:
    Any = BinaryIO = ClassVar = object

    class _Fields(type):
        def __new__(cls, name, bases, body):
            declared = super().__new__(cls, name, (), body)
            if not bases:
                return declared
            fields = declared.__annotations__
            defaults = [body[field] for field in fields if field in body]
            record = namedtuple(name, fields, defaults=defaults, module=body["__module__"])
            for key, value in body.items():
                if key not in fields:
                    setattr(record, key, value)
            return record

    class NamedTuple(metaclass=_Fields):
        pass
