"""Everyday edits to a project's source, in which each line remembers where it came from."""

import ast
import difflib
import posixpath
import re
from typing import NamedTuple

TOKEN = re.compile(r'\w+|[{}]|"""')
ADDITIONS = {
    ".py": [
        '\n\ndef {name}(text: str) -> str:\n    """Return it trimmed."""\n    return text.strip()',
        "\n\ndef {name}(items, limit=[]):\n    return items == None or limit",
        '\n\ndef {name}() -> int:\n    """Return the size."""\n    return missing_size',
        "\n\ndef {name}(:\n    pass",
        "\n{name} = True",
    ],
    ".ts": [
        "\nexport const {name} = (text: string): string => text.trim()",
        "\nexport function {name}(items: any, limit) {{\n\treturn items[0]! == limit\n}}",
        "\nexport const {name}: number = missingSize",
        "\nexport function {name}( {{",
        "\n// Nothing follows.",
    ],
}


class Line(NamedTuple):
    text: str
    # The (path, number) of the original lines that it is made of. A new line has none.
    origins: frozenset = frozenset()


def written(text):
    return [Line(line) for line in text.split("\n")]


class Draft:
    """A project that is being edited. An edit raises IndexError if it has nothing to work on."""

    def __init__(self, sources, random, formatter):
        self.random, self.formatter = random, formatter
        self.files = {
            path: [
                Line(line, frozenset({(path, number)}))
                for number, line in enumerate(text.splitlines(), 1)
            ]
            for path, text in sources.items()
        }
        self.ending = posixpath.splitext(next(iter(sources)))[1]
        self.old_paths, self.old_names = {}, {}
        # Several edits to one file are harder to follow than edits to several.
        self.path = random.choice(sorted(sources))

    @property
    def lines(self):
        return self.files[self.path]

    def text(self, path):
        return "".join(f"{line.text}\n" for line in self.files[path])

    def delete_line(self):
        del self.lines[self._line_like(r"\s*\w")]

    def delete_import(self):
        del self.lines[self._line_like(r"(import|from) .*[^({]$|\t\w+,$")]

    def delete_function(self):
        del self.lines[self._function()]

    def rename_everywhere(self):
        old = self._declared_name()
        self._replace(rf"\b{old}\b", self._new_name(old), self.files)

    def rename_in_one_file(self):
        old = self._declared_name()
        self._replace(rf"\b{old}\b", self._new_name(old), [self.path])

    def rename_file(self):
        """Mostly with the imports that name it."""
        directory, name = posixpath.split(self.path)
        old = self.random.choice(re.findall(r"^([a-zA-Z]\w*)\.", name))
        new = self._new_name(old)
        path = f"{directory}/{new}{self.ending}"
        self.files[path] = self.files.pop(self.path)
        self.old_paths[path] = self.old_paths.get(self.path, self.path)
        self.path = path
        if self.random.random() < 0.7:
            self._replace(rf"(?<=/){old}(?=\")|\b{old}(?= import)", new, self.files)

    def move_in_file(self):
        moved = self._cut_function()
        place = self.random.choice([each.start for each in self._functions()])
        self.lines[place:place] = moved

    def move_to_other_file(self):
        fresh = f"{posixpath.dirname(self.path)}/moved{self.ending}"
        other = self.random.choice(sorted({*self.files, fresh} - {self.path}))
        self.files.setdefault(other, []).extend(self._cut_function())

    def indent(self):
        function = self._function()
        old = self.lines[function]
        if self.ending == ".py":
            inner = [line._replace(text=f"    {line.text}".rstrip()) for line in old]
            self.lines[function] = [Line("if __debug__:"), *inner]
            return
        start = 1 + [n for n, line in enumerate(old) if line.text.endswith("{")][0]  # noqa: RUF015
        inner = [line._replace(text=f"\t{line.text}".rstrip()) for line in old[start:-1]]
        self.lines[function] = [*old[:start], Line("\t{"), *inner, Line("\t}"), old[-1]]

    def reformat(self):
        width = self.random.choice([50, 60, 100, 120])
        texts = self.formatter(self.path, self.text(self.path), width).splitlines()
        old = [(token, line) for line in self.lines for token in TOKEN.findall(line.text)]
        new = [(token, n) for n, text in enumerate(texts) for token in TOKEN.findall(text)]
        origins = [frozenset()] * len(texts)
        matcher = difflib.SequenceMatcher(None, [t for t, _ in old], [t for t, _ in new], False)
        for old_start, new_start, size in matcher.get_matching_blocks():
            for step in range(size):
                origins[new[new_start + step][1]] |= old[old_start + step][1].origins
        self.files[self.path] = list(map(Line, texts, origins))

    def add_code(self):
        name = f"extra{self.random.randrange(1000)}"
        self.lines.extend(written(self.random.choice(ADDITIONS[self.ending]).format(name=name)))

    def copy_function(self):
        """Add a second copy of its findings, above or below the first."""
        copy = [Line(line.text) for line in self.lines[self._function()]]
        copy[0] = Line(re.sub(r"\b(def|function|class) (\w+)", r"\1 \2_copy", copy[0].text))
        place = self.random.choice([*(each.start for each in self._functions()), len(self.lines)])
        self.lines[place:place] = [*copy, Line(""), Line("")]

    def replace_function(self):
        """Old findings go, and others of the same rules come."""
        function = self._function()
        self.lines[function] = written(ADDITIONS[self.ending][1].format(name="other").lstrip())

    def several(self):
        kinds = ["rename_everywhere", "rename_file", "move_in_file", "indent", "reformat"]
        for kind in self.random.sample([*kinds, "delete_import"], 3):
            getattr(self, kind)()

    def _line_like(self, pattern):
        numbers = [n for n, line in enumerate(self.lines) if re.match(pattern, line.text)]
        return self.random.choice(numbers)

    def _function(self):
        return self.random.choice(self._functions())

    def _cut_function(self):
        function = self._function()
        lines = self.lines[function]
        del self.lines[function]
        return [*lines, Line(""), Line("")]

    def _functions(self):
        text = self.text(self.path)
        if self.ending == ".ts":
            found = re.finditer(r"(?m)^(export )?function .*\n(([\t )].*)?\n)*?}$", text)
            return [
                slice(text.count("\n", 0, f.start()), text.count("\n", 0, f.end()) + 1)
                for f in found
            ]
        try:
            nodes = ast.parse(text).body
        except SyntaxError:
            return []
        return [
            slice(min(part.lineno for part in (node, *node.decorator_list)) - 1, node.end_lineno)
            for node in nodes
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
        ]

    def _declared_name(self):
        """A function, a class, a variable or a first parameter."""
        declaring = r"(?m)^\s*(?:export )?(?:def|class|function|const|let|interface) (\w+)"
        text = self.text(self.path)
        names = re.findall(declaring, text) + re.findall(r"(?:def|function) \w+\((\w+)", text)
        names += re.findall(r"(?m)^ *(\w+) = ", text)
        return self.random.choice(sorted(set(names) - {"self", "this", "enum", "type"}))

    def _new_name(self, old):
        new = f"{old}2"
        self.old_names[new] = self.old_names.get(old, old)
        return new

    def _replace(self, pattern, new, paths):
        for path in paths:
            self.files[path] = [
                line._replace(text=re.sub(pattern, new, line.text)) for line in self.files[path]
            ]


KINDS = [
    Draft.delete_line,
    Draft.delete_import,
    Draft.delete_function,
    Draft.rename_everywhere,
    Draft.rename_in_one_file,
    Draft.rename_file,
    Draft.move_in_file,
    Draft.move_to_other_file,
    Draft.indent,
    Draft.reformat,
    Draft.add_code,
    Draft.copy_function,
    Draft.replace_function,
    Draft.several,
]
