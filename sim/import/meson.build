sources += files(
  'cases.c',
  'nccl_lines.c',
  'nccl_tests.c',
  'sheet.c',
)
