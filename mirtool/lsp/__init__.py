"""The language server. Its modules need pygls, which the extra `lsp` installs."""
