"""`chat show --markdown`."""

from markdown_it import MarkdownIt


def as_markdown(box, text):
    box.run("chat", "append", "--session", "s", text)
    return box.run("chat", "show", "--session", "s", "--markdown").stdout


def test_html_is_escaped(box):
    hostile = "</p></pre><script>document.title = 1</script><img src=x onerror='alert(1)'>"
    assert "<script" not in as_markdown(box, hostile)


def test_code_stays_as_it_is(box):
    text = "Use `List<T>`, not <b>.\n\n1. step\n   ```py\n   if a < b: pass\n   ```"
    page = MarkdownIt().render(as_markdown(box, text))
    assert "<code>List&lt;T&gt;</code>, not &lt;b&gt;" in page
    assert '"language-py">if a &lt; b' in page
