#pragma once

#include "cli.h"

#define COMMAND(name) extern const RyCommand RY_COMMAND_##name;
#include "commands.def"
#undef COMMAND
