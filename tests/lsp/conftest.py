"""An editor: pygls's client, talking to a `mirtool lsp` process over its standard streams."""

import asyncio
import re
import sys
from collections import defaultdict
from itertools import count

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

PATIENCE = 60


class Editor(LanguageClient):
    """Its methods wait for the server's answer."""

    def __init__(self, folder, *arguments, encoding="utf-16"):
        super().__init__("tests", "1")
        self.folder, self.encoding = folder, encoding
        self.published = defaultdict(asyncio.Queue)
        self.messages = []
        self._numbers = count()
        self._runner = asyncio.Runner()
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published[params.uri].put_nowait(params)
        )
        self.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.append(params.message))
        self.wait(self.start_io(sys.executable, "-m", "mirtool", "lsp", *arguments, cwd=folder))
        general = types.GeneralClientCapabilities(position_encodings=[encoding])
        self.ask("initialize", types.InitializeParams(types.ClientCapabilities(general=general)))
        self.tell("initialized", types.InitializedParams())

    def wait(self, coroutine):
        return self._runner.run(asyncio.wait_for(coroutine, PATIENCE))

    def ask(self, method, params):
        async def request():
            return await self.protocol.send_request_async(method, params)

        return self.wait(request())

    def tell(self, method, params):
        async def notify():
            self.protocol.notify(method, params)

        self.wait(notify())

    def open(self, text, name=None, uri=None):
        uri = uri or (self.folder / (name or f"{next(self._numbers)}.mir")).as_uri()
        return Document(self, uri, text)

    def leave(self):
        """The server's status, and what it has written to standard error."""
        if self._server.returncode is None:
            self.ask("shutdown", None)
            self.tell("exit", None)
            self.wait(self.stop())
        return self._server.returncode, self.wait(self._server.stderr.read()).decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._runner:
            assert self.leave() == (0, "")


class Document:
    """An open file. A place in it is given by the text around it, with `|` for the cursor."""

    def __init__(self, editor, uri, text):
        self.editor, self.uri, self.text, self.version = editor, uri, text, 1
        self.id = types.TextDocumentIdentifier(uri)
        item = types.TextDocumentItem(uri, "mir", self.version, text)
        editor.tell("textDocument/didOpen", types.DidOpenTextDocumentParams(item))

    def change(self, text):
        self.text, self.version = text, self.version + 1
        params = types.DidChangeTextDocumentParams(
            types.VersionedTextDocumentIdentifier(self.version, self.uri),
            [types.TextDocumentContentChangeWholeDocument(text)],
        )
        self.editor.tell("textDocument/didChange", params)

    def diagnostics(self):
        """The next ones that are published, except those of an earlier version."""
        while True:
            params = self.editor.wait(self.editor.published[self.uri].get())
            if params.version in (self.version, None):
                return list(params.diagnostics)

    def ask(self, name, place=None, **fields):
        method = f"textDocument/{name}"
        if place is not None:
            fields["position"] = self.position(place)
        return self.editor.ask(
            method, types.METHOD_TO_TYPES[method][2](text_document=self.id, **fields)
        )

    # Positions are worked out here from the protocol's definition, not by the server's library.

    def position(self, place):
        assert self.text.count(place.replace("|", "")) == 1, place
        return self.position_at(self.text.index(place.replace("|", "")) + place.index("|"))

    def position_at(self, index):
        *above, line = re.split(r"\r\n?|\n", self.text[:index])
        codec, size = self._unit()
        return types.Position(len(above), len(line.encode(codec)) // size)

    def index(self, position):
        start = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))][position.line]
        codec, size = self._unit()
        before = self.text[start:].encode(codec)[: position.character * size].decode(codec)
        assert not re.search(r"[\r\n]", before), "past the end of its line"
        return start + len(before)

    def _unit(self):
        units = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
        return units[self.editor.encoding]

    def read(self, span):
        return self.text[self.index(span.start) : self.index(span.end)]

    def marked(self, span):
        """The line of a range, with the range in «»."""
        start, end = self.index(span.start), self.index(span.end)
        before = re.split(r"[\r\n]", self.text[:start])[-1]
        after = re.split(r"[\r\n]", self.text[end:])[0]
        return f"{before}«{self.text[start:end]}»{after}".strip()

    def edited(self, edits):
        if isinstance(edits, types.WorkspaceEdit):
            edits = edits.changes[self.uri]
        text = self.text
        for edit in sorted(edits, key=lambda edit: edit.range.start)[::-1]:
            start, end = self.index(edit.range.start), self.index(edit.range.end)
            text = text[:start] + edit.new_text + text[end:]
        return text


@pytest.fixture(scope="session")
def editor(tmp_path_factory):
    with Editor(tmp_path_factory.mktemp("project")) as editor:
        yield editor


@pytest.fixture
def start_editor(tmp_path):
    """`with start_editor("--llvm", "19") as editor`: one with a server of its own."""
    return lambda *arguments, **options: Editor(tmp_path, *arguments, **options)


@pytest.fixture(
    params=[
        pytest.param(lambda text: text, id="plain"),
        pytest.param(lambda text: "\ufeff" + text.replace("\n", "\r\n"), id="BOM-CRLF"),
    ]
)
def saved(request):
    """Turns a text into the file that some editor would hold."""
    return request.param


@pytest.fixture
def sample():
    """Two functions that have the same names, and characters that take two UTF-16 units."""
    return """\
# RUN: llc -mtriple=aarch64 %s
--- |
  @"😀" = global i64 0
  define void @f() {
  entry:
    br label %loop
  loop:
    br label %loop
  }
  define void @g() { ret void }
...
---
name: f
tracksRegLiveness: true
registers:
  - { id: 0, class: gpr64 }
liveins:
  - { reg: '$x0', virtual-reg: '%0' }
stack:
  - { id: 0, size: 8, alignment: 8 }
body: |
  bb.0.entry:
    liveins: $x0
    %0 = COPY $x0 ; %0 is the argument
    B %bb.1

  bb.1.loop:
    %1:gpr64 = PHI %0, %bb.0, %10, %bb.1.loop
    %10:gpr64 = ADDXrr %1, /* 😀😀 */ %0
    STRXui %10, %stack.0, 0 :: (store (s64) into %stack.0)
    B %bb.1
...
---
name: g
body: |
  bb.0:
    %0:_(s32) = G_CONSTANT i32 1
    $w0 = COPY %0(s32)
    RET_ReallyLR implicit $w0
...
"""
