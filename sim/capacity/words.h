/* Phrases that the reports and refusals of capacity and design share. */
#pragma once

#include "base/units.h"

/* With no currency sign, and with cents only where the amount is small. */
RyText ry_money_text(double amount);

/* As in "1,024 GPUs". */
RyText ry_gpus_text(guint gpus);

/* Appends a newly allocated sentence. */
void ry_sentences_add(GPtrArray *sentences, const char *format, ...) G_GNUC_PRINTF(2, 3);
