// Names the places that were hit in one module, in the way that suits its kind.
#pragma once

#include "object/addresses.h"
#include "object/names.h"
#include "replay/raw.h"

// `strings` holds the names of the module's symbols. Gives one place for each offset.
MUST_CHECK Error *name_module(RawModule *module, const Addresses *offsets,
                              const ReplayOptions *options, const Strings *strings, Names *names);
