"""A morning with four agents, in a scratch directory.

The agents are stand-ins. The hooks, the commands, ruff and pytest are real.
"""

import argparse
import contextlib
import shlex
import tempfile
import textwrap

from support import story
from support.harness import Sandbox
from support.page import serve


def step(title):
    print(f"\n== {title}\n")


def quote(text):
    print(textwrap.indent(text.rstrip(), "  "), flush=True)


def command(box, *args):
    print(f"$ reviewstate {shlex.join(args)}")
    output = box.run(*args).stdout
    quote(output)
    return output


def work_is_checked(box):
    step("Your agents' work is checked")
    print("$ reviewstate gate on")
    quote(story.set_up(box))
    box.git("checkout", "-q", "-b", "shipping")
    agent, told = story.break_a_test(box)
    print("\nAn agent adds a shipping fee, and says that it is done. The gate sends it back:")
    quote(told)
    assert story.mend_it(agent) == {}
    print("\nIt mends both, and may stop.")
    box.git("commit", "-qam", "Charge shipping on small orders")


def what_needs_you(box):
    step("You see what needs you")
    story.others_get_stuck(box)
    print("Three more agents have started, and each has come to a halt.")
    assert "make deploy" in command(box, "status")


def find_out_why(box):
    step("You can find out later why")
    assert "flat rate" in command(box, "blame", "billing.py:4")
    command(box, "search", "why is shipping free from 50")
    command(box, "receipt")


def keep_page_open(box):
    server, address = serve(box)
    print(f"\nThe same on the page, until Ctrl-C: {address}", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        server.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--web", action="store_true", help="end with the page open")
    parser.add_argument("--report", metavar="ABSOLUTE_PATH", help="also write an HTML report")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Sandbox(scratch)) as box:
        work_is_checked(box)
        what_needs_you(box)
        find_out_why(box)
        if options.report:
            box.run("report", "--output", options.report)
        if options.web:
            keep_page_open(box)
        else:
            print("\nTo see the same on the page: scripts/demo --web")


if __name__ == "__main__":
    main()
