sources += files(
  'bench_report.c',
  'csv.c',
  'describe.c',
  'json.c',
  'listing.c',
  'ranks.c',
  'run_json.c',
  'run_text.c',
  'text.c',
  'timeline.c',
  'trace.c',
)
