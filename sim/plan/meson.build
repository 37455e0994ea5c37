sources += files(
  'derive.c',
  'groups.c',
  'schedule.c',
  'schedules/1f1b.c',
  'schedules/dualpipe.c',
  'schedules/gpipe.c',
  'schedules/interleaved.c',
  'schedules/zb_h1.c',
  'schedules/zb_h2.c',
  'schedules/zb_v.c',
  'settings.c',
)
