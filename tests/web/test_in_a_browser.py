"""Each screen and each action, in Chromium. No test may leave an error in the console."""

import re

import pytest

from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.util import clock

from support import story
from support.gating import ask_permission, hand_over, needs
from support.harness import context
from support.page import chromium, serve

pytestmark = pytest.mark.browser
HOSTILE = "<img src=x onerror=alert(1)></p><script>alert(1)</script>"


def expect(subject):
    from playwright import sync_api

    sync_api.expect.set_options(timeout=20_000)
    return sync_api.expect(subject)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def page(box, browser):
    """A tab that is signed in. `page.go` opens a path."""
    _, address = serve(box)
    origin = address.partition("/?")[0]
    problems = []
    with browser.new_context() as tabs:
        tab = tabs.new_page()
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("pageerror", problems.append)
        tab.on("dialog", problems.append)
        tab.on("request", lambda each: each.url.startswith(origin) or problems.append(each.url))
        tab.go = lambda path: tab.goto(origin + path)
        tab.goto(address)
        yield tab
    assert problems == []


def click(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def test_home_starts_empty_and_then_keeps_itself_up_to_date(box, page):
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    expect(page.get_by_text("reviewstate import")).to_be_visible()
    box.commit()
    deployer, asker, failed = story.others_get_stuck(box)
    expect(page).to_have_title(re.compile(r"^\(3\) Home"))
    expect(page.locator(".item .tag")).to_have_text(["permission", "request", "failed"])
    expect(page.locator("#running .row")).to_have_count(3)

    page.get_by_placeholder("Your answer").fill("Keep it for a week.")
    failed.prompt()
    expect(page).to_have_title(re.compile(r"^\(2\) Home"))
    expect(page.get_by_placeholder("Your answer")).to_have_value("Keep it for a week.")
    page.get_by_placeholder("Your answer").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Your answer was sent.")
    assert "Keep it for a week." in asker.shell("mail", "read").stdout

    click(page, "Clear")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    deployer.kill()
    expect(page.get_by_text("claude --resume")).to_be_visible()


def test_a_question_is_answered_in_place(box, page):
    agent = box.agent(host="codex").start()
    agent.prompt()
    agent.stop("Postgres or SQLite?")
    page.get_by_placeholder("Your answer").fill("SQLite")
    click(page, "Send")
    expect(page.get_by_role("status")).to_be_visible()
    assert "SQLite" in context(agent.prompt())


def test_a_session_renders_markdown_folds_tools_and_comes_in_parts(box, page):
    box.commit()
    agent = box.agent(session="a/b?c").start()
    agent.prompt(f"Look {HOSTILE}")
    for number in range(100):
        agent.use("Bash", {"command": f"echo {number}"}, f"walrus{number} {HOSTILE}")
    agent.write("a.py", "x = 1\n")
    own = agent.transcript
    agent.transcript = own.with_suffix("") / "subagents/agent-a1.jsonl"
    agent.transcript.parent.mkdir(parents=True)
    agent.log("user", "Count the zebras")
    agent.transcript = own
    links = "[go](javascript:alert(1)) ![x](http://127.0.0.1:1/x.png)"
    agent.stop(f"It is **done**. {links} {HOSTILE}\n\n| a |\n|--:|\n| 1 |")
    page.reload()
    page.locator("#recent").get_by_role("link", name="Look").click()
    expect(page.locator(".timeline .user")).to_contain_text(HOSTILE)
    expect(page.get_by_text("walrus0 ")).to_be_hidden()
    expect(page.locator("aside")).to_contain_text("claude --resume")
    click(page, "Next")
    expect(page.locator(".agent strong")).to_have_text("done")
    assert page.locator("main img, main script, a[href^=javascript]").count() == 0
    page.go_back()
    expect(page.get_by_text("Part 1 of 2").first).to_be_visible()
    page.locator("aside").get_by_role("link", name="Count the zebras").click()
    expect(page.get_by_text("Subagent of")).to_be_visible()

    page.wait_for_load_state()  # the text shows before the script that takes this key has run
    page.keyboard.press("/")
    page.keyboard.type("walrus90")
    page.keyboard.press("Enter")
    page.get_by_label("Anything").select_option("agent")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("Nothing was found")).to_be_visible()
    page.go_back()
    page.locator(".hit").click()
    expect(page.get_by_text("walrus90 ")).to_be_in_viewport()


def test_comments_survive_a_reload_and_get_their_answer(box, page):
    story.set_up(box)
    agent, _ = story.break_a_test(box)
    story.mend_it(agent)
    page.go(f"/change?id={agent.id}")
    expect(page.locator(".verdict")).to_contain_text("Added: 1")
    expect(page.locator("ins i.k").first).to_have_text("if")
    page.locator("ins", has_text="SHIPPING = 490").click(position={"x": 20, "y": 8})
    page.keyboard.type(f"Why 490? {HOSTILE}")
    page.locator(".lines").last.focus()
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("By keyboard")
    page.reload()
    expect(page.get_by_label("Comment on billing.py line 3")).to_have_value(re.compile("^Why 490"))
    expect(page.locator("#draft-count")).to_contain_text("2 lines")
    click(page, "Send to")
    expect(page.get_by_text("has not read this yet")).to_be_visible()
    expect(page.locator(".draft")).to_have_count(0)

    told = context(agent.prompt())
    assert "billing.py:3" in told
    assert "SHIPPING = 490" in told
    assert "By keyboard" in told
    agent.stop("It is the **carrier's** rate.")
    expect(page.locator(".answer strong")).to_have_text("carrier's")
    expect(page.locator(".lines .note-card").first).to_contain_text("Answered")
    agent.hook("end")
    expect(page.get_by_text("This agent has ended")).to_be_visible()


@pytest.fixture
def handed_over(box, page):
    """An open change with a finding and an uncertain line, on the screen."""
    box.commit({"app.py": "one = 1\n"})
    box.run("gate", "on", "ruff")
    agent = box.agent().start()
    agent.prompt()
    agent.write("new.py", "import os\n")
    agent.sh("echo 'two = 2' >> app.py")
    hand_over(agent)
    page.reload()
    click(page, "Read the change")
    return agent


def test_a_finding_is_on_its_line_and_can_be_dismissed(box, page, handed_over):
    expect(page.locator("ins + .notes")).to_contain_text("F401")
    expect(page.locator("ins.uncertain")).to_have_text("two = 2")
    click(page, "Dismiss")
    page.get_by_label("Why is it no problem?").fill("It is for its effect")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("status")).to_have_text("The finding is dismissed.")
    assert box.sql("SELECT reason FROM v_dismissals") == [("It is for its effect",)]
    assert needs(box) == []


def test_waiving_shows_first_what_it_accepts(box, page, handed_over):
    click(page, "Waive")
    expect(page.get_by_text("These findings stay in the code")).to_be_visible()
    assert needs(box) == ["open-change"]
    page.get_by_role("button", name="Waive").click()
    expect(page.locator(".verdict")).to_contain_text("Waived")
    assert needs(box) == []


def test_reviewing_again(box, page, handed_over):
    for notice in ("stays open", "has closed"):
        click(page, "Review again")
        expect(page.get_by_text("This runs ruff")).to_be_visible()
        page.get_by_role("button", name="Review").click()
        expect(page.get_by_role("status")).to_contain_text(notice)
        box.write("new.py", "import os\n\nprint(os.name)\n")
    assert needs(box) == []


def test_undo_shows_the_uncertain_part_first(box, page, handed_over):
    click(page, "Undo all")
    expect(page.locator("ins")).to_have_text("two = 2")
    assert (box.repo / "new.py").exists()
    click(page, "Undo, with the uncertain part")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert box.git("status", "--porcelain") == ""


def test_a_weakened_check_has_the_agents_answer_and_a_long_diff_comes_in_parts(box, page):
    box.commit()
    box.config.write_text('[review]\nreviewers = ["ruff"]')
    agent = box.agent().start()
    agent.prompt()
    agent.write("big.py", "import os  # noqa\n" + "".join(f"v{n} = {n}\n" for n in range(2500)))
    agent.stop()
    agent.stop("It is imported for its effect.")
    page.go(f"/change?id={agent.id}&turn=1")
    expect(page.locator(".verdict")).to_contain_text("It is imported for its effect.")
    numbers = []
    for part in (1, 2, 3):
        page.go(f"/change?id={agent.id}&turn=1&part={part}")
        numbers += page.locator("ins").evaluate_all("all => all.map(each => +each.dataset.n)")
    assert numbers == list(range(1, 2502))


def test_usage_and_every_screen_at_phone_width(box, store, page, handed_over):
    click(page, "Usage")
    expect(page.get_by_text("No usage is recorded")).to_be_visible()
    used = Usage("a", clock.now(), "claude-sonnet-4-5", Tokens(output_tokens=100_000))
    with store.transaction() as tx:
        tx.usage.add(handed_over.id, [used])
    page.reload()
    expect(page.locator(".chart rect")).to_be_visible()
    expect(page.get_by_role("row", name="claude-sonnet-4-5")).to_contain_text("$1.50")
    ask_permission(handed_over, "x" * 300)
    page.set_viewport_size({"width": 360, "height": 700})
    screens = ("/", "/usage", "/search?q=go", "/session?id={}", "/change?id={}")
    for path in screens:
        page.go(path.format(handed_over.id))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
