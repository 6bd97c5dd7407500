- id: mirtool-check
  name: mirtool check
  description: Report every fault in LLVM MIR files.
  entry: mirtool check
  language: python
  files: \.mir$
  require_serial: true
- id: mirtool-fmt
  name: mirtool fmt
  description: Print LLVM MIR files in llc's layout, keeping their comments.
  entry: mirtool fmt -i
  language: python
  files: \.mir$
  require_serial: true
