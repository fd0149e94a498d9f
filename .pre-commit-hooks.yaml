- id: dre-audit
  name: dre audit
  description: Check reports against their tables. Name the sources in `args`, as --table=FILE.
  entry: dre audit
  language: python
  files: \.(md|markdown|html?|docx|ipynb)$
  require_serial: true
