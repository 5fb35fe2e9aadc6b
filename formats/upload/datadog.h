// The request that Datadog's agent and its intake take: a form with an event and one profile.
#pragma once

#include "formats/upload/encoding.h"

MUST_CHECK Error *datadog_put_profile(const Encoding *encoding, Buffer *packed);
MUST_CHECK Error *datadog_encode(const Encoding *encoding, Parcels *parcels);
