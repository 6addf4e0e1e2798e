"""The hosts' payloads and transcripts, with values replaced at random."""

import contextlib
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewstate import InputError
from reviewstate.config.layer import Layer
from reviewstate.config.load import Config
from reviewstate.hosts import NAMES, load_host
from reviewstate.hosts.jsonl import JsonlSource, JsonlTranscripts
from reviewstate.model.transcripts import Cursor
from reviewstate.store.repositories.chat import check_entry
from reviewstate.transcripts.capture import read_batches
from reviewstate.util.strings import clean

from support import DATA, SAMPLES, read_jsonl
from support.strategies import damaged

WITH_JSONL = [name for name in NAMES if isinstance(load_host(name).transcripts, JsonlTranscripts)]


@pytest.mark.parametrize("name", NAMES)
def test_a_damaged_payload_is_refused_or_read_as_clean_text(name):
    @given(damaged(read_jsonl(SAMPLES / name / "basic/events.jsonl")))
    def check(payload):
        with contextlib.suppress(InputError):
            event = load_host(name).events.parse(payload)
            if event is not None:
                assert event.session == clean(event.session)
                assert isinstance(event.prompt, str)

    check()


@pytest.mark.parametrize("name", WITH_JSONL)
def test_a_damaged_transcript_gives_only_valid_entries(name):
    @given(
        st.lists(damaged(read_jsonl(DATA / f"interactive/{name}.jsonl")), max_size=6), st.binary()
    )
    def check(records, noise):
        data = "".join(json.dumps(record) + "\n" for record in records).encode() + noise
        config, reader = (
            Config(Layer("", 'hooks.exclude = ["/x"]', True)),
            load_host(name).transcripts.reader,
        )
        batches = list(
            read_batches(
                JsonlSource(io.BytesIO(data), "x", reader, Cursor()), "x", config, Cursor()
            )
        )
        assert batches[-1].last
        assert batches[-1].cursor.position <= len(data)
        for _, entry in batches[-1].entries:
            check_entry(entry)

    check()
