"""`without_proc.py ARGS` runs reviewstate as it runs on a system with no /proc."""

from reviewstate.util import process

process._HAS_PROC = False

if __name__ == "__main__":
    from reviewstate.__main__ import main

    main()
