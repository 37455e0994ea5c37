sources += files(
  'case_table.c',
  'gpu_names.c',
  'importer.c',
  'nccl_lines.c',
  'nccl_tests.c',
  'sheet.c',
)
