sources += files(
  'case_table.c',
  'gpu_names.c',
  'importer.c',
  'nccl_lines.c',
  'nccl_log.c',
  'nccl_tests.c',
  'rank_lines.c',
  'sheet.c',
)
