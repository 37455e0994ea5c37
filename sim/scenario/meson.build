sources += files(
  'bundle.c',
  'catalogue.c',
  'defaults.c',
  'document.c',
  'emit.c',
  'path.c',
  'resolve.c',
  'scenario.c',
  'settings.c',
  'shape.c',
  'tiers.c',
  'xml.c',
)
