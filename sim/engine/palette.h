/* Numbers colours, which are well-mixed hashes, from 0 in the order they are first seen. */
#pragma once

#include <glib.h>

/* Returns how many different colours there are. `numbers`, if not NULL, receives each one's. */
guint32 ry_palette_number(const guint64 *colours, guint32 count, guint32 *numbers);
