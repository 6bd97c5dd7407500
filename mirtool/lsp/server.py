"""The connection to the editor: which files are open, and what answers each request."""

import asyncio
import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from mirtool.checking import Checker
from mirtool.diagnostics import MirtoolError
from mirtool.lsp import completion, edits, hover, navigation, renaming
from mirtool.lsp.buffer import Buffer
from mirtool.settings import Settings, find_settings

Answer = Callable[[Buffer, Any], object]

_PAUSE = 0.15
"""Seconds without a keystroke after which a file is checked."""
_REQUESTS: dict[str, tuple[Answer, object]] = {
    types.TEXT_DOCUMENT_HOVER: (hover.hover, None),
    types.TEXT_DOCUMENT_DEFINITION: (navigation.definition, None),
    types.TEXT_DOCUMENT_REFERENCES: (navigation.references, None),
    types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: (navigation.highlights, None),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (navigation.outline, None),
    types.TEXT_DOCUMENT_PREPARE_RENAME: (renaming.prepare_rename, None),
    types.TEXT_DOCUMENT_RENAME: (renaming.rename, None),
    types.TEXT_DOCUMENT_FORMATTING: (edits.formatting, None),
    types.TEXT_DOCUMENT_COMPLETION: (
        completion.complete,
        types.CompletionOptions(trigger_characters=completion.TRIGGERS),
    ),
    types.TEXT_DOCUMENT_CODE_ACTION: (
        edits.quick_fixes,
        types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix]),
    ),
}
"""What answers each request, with the options that are announced for it."""


def serve(checker_for: Callable[[Settings], Checker]) -> None:
    """Talk to an editor on standard input and output, until it leaves."""
    # pygls would log each refusal with a traceback. The editor is told of every error anyway.
    logging.getLogger("pygls").addHandler(logging.NullHandler())
    # pygls closes the stream that it is given, and a plugin's `print` must not get into it.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream, redirect_stdout(sys.stderr):
        _Session(checker_for).server.start_io(stdout=stream)


class _Session:
    def __init__(self, checker_for: Callable[[Settings], Checker]) -> None:
        # The editor must send whole texts. pygls would misplace a partial change, since it ends
        # lines at form feeds and U+2028 too, and the editor does not.
        self.server = LanguageServer("mirtool", version("mirtool"), types.TextDocumentSyncKind.Full)
        self._checker_for = checker_for
        self._buffers: dict[str, Buffer] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._complaints: dict[str, str] = {}
        """What is wrong with each file's settings, so that the user is told only once."""

        register = self.server.feature
        register(types.TEXT_DOCUMENT_DID_OPEN)(lambda params: self._changed(params, 0))
        register(types.TEXT_DOCUMENT_DID_SAVE)(lambda params: self._changed(params, 0))
        register(types.TEXT_DOCUMENT_DID_CHANGE)(lambda params: self._changed(params, _PAUSE))
        register(types.TEXT_DOCUMENT_DID_CLOSE)(lambda params: self._closed(params))
        for method, (answer, options) in _REQUESTS.items():
            register(method, options)(self._handler(answer))

    def _handler(self, answer: Answer) -> Callable[[Any], object]:
        def handle(params: Any) -> object:
            try:
                buffer = self._buffers.get(params.text_document.uri)
                return buffer and answer(buffer, params)
            except MirtoolError as error:
                raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None

        return handle

    def _changed(self, params: Any, pause: float) -> None:
        uri, workspace = params.text_document.uri, self.server.workspace
        document = workspace.get_text_document(uri)
        self._forget(uri)
        buffer = Buffer(uri, document.source, self._checker(uri), workspace.position_codec)
        self._buffers[uri] = buffer
        loop = asyncio.get_running_loop()
        self._timers[uri] = loop.call_later(pause, self._publish, buffer, document.version)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._forget(uri)
        self._complaints.pop(uri, None)
        self.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def _forget(self, uri: str) -> None:
        self._buffers.pop(uri, None)
        if timer := self._timers.pop(uri, None):
            timer.cancel()

    def _publish(self, buffer: Buffer, text_version: int | None) -> None:
        found = [buffer.as_lsp(each) for each in buffer.diagnostics]
        params = types.PublishDiagnosticsParams(buffer.uri, found, text_version)
        self.server.text_document_publish_diagnostics(params)

    def _checker(self, uri: str) -> Checker:
        """A checker with the settings of the file's folder, or with none while those are faulty."""
        path = to_fs_path(uri)
        try:
            checker = self._checker_for(find_settings(Path(path).parent if path else Path()))
        except MirtoolError as error:
            if self._complaints.get(uri) != str(error):
                message = f"the settings are not used: {error}"
                self.server.window_show_message(
                    types.ShowMessageParams(types.MessageType.Error, message)
                )
            self._complaints[uri] = str(error)
            return self._checker_for(Settings())
        self._complaints.pop(uri, None)
        return checker
