/* The readers of members are in json.h. */
#pragma once

#include "report/json.h"
