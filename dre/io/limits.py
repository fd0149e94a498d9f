"""Sizes past which input is refused. `docs/files.md` lists them for users."""

MEGABYTE = 1024 * 1024

FILE_BYTES = 256 * MEGABYTE  # a file that is read whole, after unpacking
LINE_BYTES = 128 * MEGABYTE  # one record
ARCHIVE_BYTES = 8192 * MEGABYTE  # a benchmark's release, after unpacking
REPORT_BYTES = 64 * MEGABYTE  # with its pictures; and a Word file's text, after unpacking
NESTING = 100  # levels of JSON
TABLE_CELLS = 5_000_000
RESPONSE_CHARACTERS = 2_000_000
