"""Print the place and kind of each secret in some directories, and how many lines were scanned."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from reviewstate.secrets.scan import find_secrets


def text_files(directory: Path) -> Iterator[tuple[Path, str]]:
    """Yield each UTF-8 file under `directory` with its text."""
    for path in sorted(directory.rglob("*")):
        if path.is_symlink() or not path.is_file():
            continue
        try:
            text = path.read_text(encoding="utf-8")
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            yield path, text


def main() -> None:
    """Scan the directories named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="also print the text around each hit")
    parser.add_argument("--no-path", action="store_true", help="scan as a transcript is scanned")
    args = parser.parse_args()
    lines = hits = 0
    for directory in args.directories:
        if not directory.is_dir():
            parser.error(f"{directory} is not a directory")
        for path, text in text_files(directory):
            lines += len(text.splitlines())
            for secret in find_secrets(text, None if args.no_path else path.as_posix()):
                hits += 1
                line = text.count("\n", 0, secret.start) + 1
                report = f"{path}:{line}: {secret.kind}"
                if args.show:
                    start = max(0, secret.start - 40)
                    end = min(secret.end + 10, secret.start + 60)
                    report += f" {text[start:end]!r}"
                print(report)
    print(f"{hits} hits in {lines:,} lines")


if __name__ == "__main__":
    main()
