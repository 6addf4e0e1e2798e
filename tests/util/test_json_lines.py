"""Reading JSON Lines in any encoding that editors save, from any line's offset."""

import io
import json

import pytest

from reviewstate.util.jsonlines import read_lines

# In UTF-16, one byte of each of these letters is that of a newline.
RECORDS = [{"text": "\u0a41\u4e0a\u0a0a"}, {"text": "😀"}, {}]


@pytest.fixture(params=["utf-8", "utf-16-le", "utf-16-be"])
def encoding(request):
    return request.param


@pytest.fixture(params=["", "\ufeff"], ids=["plain", "marked"])
def data(request, encoding):
    lines = [json.dumps(record, ensure_ascii=False) + "\r\n" for record in RECORDS]
    return (request.param + "\r\n" + "".join(lines)).encode(encoding)


def test_every_record_is_read(data):
    assert [line.record for line in read_lines(io.BytesIO(data))] == RECORDS


def test_reading_resumes_at_the_end_of_any_line(data):
    file = io.BytesIO(data)
    lines = list(read_lines(file))
    for index, line in enumerate(lines):
        assert list(read_lines(file, line.end, line.number)) == lines[index + 1 :]


def test_a_line_that_is_still_being_written_is_not_complete(data):
    assert [line.complete for line in read_lines(io.BytesIO(data[:-1]))] == [True, True, False]


def test_a_line_past_the_limit_is_passed_over(encoding):
    file = io.BytesIO(f'"{"x" * 100}"\n{{}}\n'.encode(encoding))
    lines = [(line.too_long, line.record) for line in read_lines(file, limit=50)]
    assert lines == [(True, None), (False, {})]
