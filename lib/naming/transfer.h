// Carries one module's names over into a profile.
#pragma once

#include "object/names.h"
#include "profile/profile.h"

typedef struct {
    Profile *profile;
    const Names *names;
    uint32_t module;
    NameMap ids; // the profile's, for the module's
} Transfer;

// Adds the module, with its name and with what `names` tell of it. Its identity is copied.
MUST_CHECK Error *transfer_start(Transfer *transfer, Profile *profile, const Names *names,
                                 Module module);
void transfer_free(Transfer *transfer);

// Whether an address or a line of one holds for the other, as far as any view looks them up.
bool modules_share_places(const Module *a, const Module *b);

// Appends the profile's frames for one of the places, outermost first.
MUST_CHECK Error *transfer_place(Transfer *transfer, size_t place, uint64_t offset,
                                 IdVector *frames);
