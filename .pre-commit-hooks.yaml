- id: dpfix
  name: dpfix apply
  description: Rewrite PyTorch models so that they survive nn.DataParallel.
  entry: dpfix apply
  language: python
  types_or: [python, jupyter]
  # One process sees all the files, and nothing is written while another is still reading.
  require_serial: true

- id: dpfix-check
  name: dpfix check
  description: Report what would break on an nn.DataParallel replica.
  entry: dpfix check
  language: python
  types_or: [python, jupyter]
  require_serial: true
