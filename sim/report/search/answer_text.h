/* A search's answer as a report that leads with the winner. */
#pragma once

#include "report/text.h"
#include "study/search/answer.h"

void ry_answer_text(const RyAnswer *answer, const RyTerminal *terminal, GString *out);
