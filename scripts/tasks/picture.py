"""Make the manual's pictures: the page in Chromium, with the story of the demo on it."""

import tempfile
from contextlib import closing

from support import CHECKOUT, story
from support.harness import Sandbox
from support.page import chromium, serve

WIDTH = 1040


def photograph(page, name, height):
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.screenshot(path=CHECKOUT / "docs" / name)


def ask_about_a_line(page, agent):
    page.locator('[data-path="billing.py"] ins[data-n="4"]').click(position={"x": 20, "y": 8})
    page.keyboard.type("Is this before or after tax?")
    page.get_by_role("button", name="Send").click()
    page.wait_for_url("**done=commented*")
    agent.hook("prompt", prompt="<task-notification>")
    agent.stop("After tax: it gets the prices that the customer sees.")


def main():
    with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(scratch)) as box:
        story.set_up(box)
        agent, _ = story.break_a_test(box)
        story.mend_it(agent)
        story.others_get_stuck(box)
        _, address = serve(box)
        with chromium(box.home) as browser:
            page = browser.new_page(device_scale_factor=1.5)
            page.goto(address)
            photograph(page, "home.png", 640)
            change = f"{page.url}change?id={agent.id}"
            page.goto(change)
            ask_about_a_line(page, agent)
            page.goto(change)
            photograph(page, "change.png", 700)


if __name__ == "__main__":
    main()
