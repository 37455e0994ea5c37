sources += files(
  'cases.c',
  'importer.c',
  'nccl_lines.c',
  'nccl_tests.c',
  'sheet.c',
)
