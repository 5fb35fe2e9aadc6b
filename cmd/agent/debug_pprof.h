// --debug-pprof-prefix: a file for each window, with the profile that Datadog gets of it.
#pragma once

#include "formats/upload/encoding.h"

MUST_CHECK Error *debug_pprof_write(const char *prefix, const Upload *upload);
