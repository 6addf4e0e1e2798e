"""Text that is quoted in a Markdown export."""

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reviewstate.util.markdown import quoted

MARKUP = ["`", "``", "```", "\n", "\n\n", "    ", "- ", "\\", "|", "|-|-|", "<img>", "![a]", "a"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join))
def test_markdown_loads_nothing(text):
    page = MarkdownIt().enable("table").render(quoted(text) + "\n\n[a]: /picture.png")
    assert "<img" not in page
