/* Checks a request, claims its outputs, runs its command and writes the files. */
#pragma once

#include "api/request.h"

/* Does the work and then writes any files. A request that fails or is cancelled has no reply. */
RyReply *ry_request_answer(const RyRequest *request, GError **error);
