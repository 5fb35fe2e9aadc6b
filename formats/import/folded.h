// Reads folded stacks: "root;...;leaf COUNT", or "root;...;leaf BEFORE AFTER".
#pragma once

#include "formats/import/import.h"

extern const Importer FOLDED_IMPORTER;
