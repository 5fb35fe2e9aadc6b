// Tells by its content what format an input has, and reads it.
#pragma once

#include "formats/import/import.h"

// Fills a fresh profile from bytes that are neither a trace nor compressed.
MUST_CHECK Error *importers_read(Import *import, Bytes input);
