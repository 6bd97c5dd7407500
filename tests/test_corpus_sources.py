import runpy


def test_the_script_remakes_the_files_that_are_there(corpus, llvm_tool):
    # The texts are not compared: they may change with LLVM's patch releases.
    # The script itself has llc read each file back.
    llvm_tool("clang", 22)
    llvm_tool("llc", 22)
    remade = dict(runpy.run_path(str(corpus / "remake.py"))["files"]())
    assert set(remade) == {file.name for file in (corpus / "valid").glob("*.mir")}
    assert not any(str(corpus) in text for text in remade.values())
