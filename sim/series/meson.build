sources += files(
  'errors.c',
  'ranking.c',
  'row.c',
  'series.c',
  'series_json.c',
)
