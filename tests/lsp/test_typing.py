"""Every request gets an answer within the text, whatever state the text is in."""

from random import Random

from lsprotocol import types
from pygls.exceptions import JsonRpcException


def ask_everything(document, index):
    position = document.position_at(index)
    hover = document.ask("hover", position=position)
    completions = document.ask("completion", position=position)
    context = types.ReferenceContext(include_declaration=True)
    found = [
        *([hover] if hover else []),
        *(item.text_edit for item in (completions.items[:1] if completions else ())),
        *document.ask("definition", position=position),
        *document.ask("references", position=position, context=context),
        *(document.ask("formatting", options=types.FormattingOptions(2, True)) or ()),
    ]
    for function in document.ask("documentSymbol"):
        for symbol in (function, *function.children):
            for inner in (symbol.range, symbol.selection_range):
                assert function.range.start <= inner.start <= inner.end <= function.range.end
            assert symbol.range.start <= symbol.selection_range.start
            assert symbol.selection_range.end <= symbol.range.end
            found.append(symbol)
    whole = types.Range(types.Position(0, 0), document.position_at(len(document.text)))
    for action in document.ask("codeAction", range=whole, context=types.CodeActionContext([])):
        found += action.edit.changes[document.uri]
    try:
        found += document.ask("rename", position=position, new_name="77").changes[document.uri]
    except JsonRpcException as error:
        assert error.code == types.LSPErrorCodes.RequestFailed, error
    for each in found:
        assert document.index(each.range.start) <= document.index(each.range.end)


def test_a_file_as_it_is_typed(editor, sample):
    document = editor.open("")
    for length in range(0, len(sample), 11):
        document.change(sample[:length])
        ask_everything(document, length)


def test_a_file_with_a_piece_cut_out(editor, sample):
    document, random = editor.open(sample), Random(0)
    for _ in range(60):
        start = random.randrange(len(sample))
        document.change(sample[:start] + sample[start + random.randint(1, 30) :])
        ask_everything(document, start)


def test_a_place_past_the_end_is_no_error(editor, sample):
    assert editor.open(sample).ask("hover", position=types.Position(999, 999)) is None
