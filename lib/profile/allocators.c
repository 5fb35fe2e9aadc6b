#include "profile/allocators.h"

#include <fnmatch.h>

// These only pass a request on to the allocator. Containers choose what to ask for, and so stay.
static bool is_front_door(const char *name)
{
    static const char *const patterns[] = {
        "operator new",
        "operator new\\[]",
        "std::allocator<*>::allocate*",
        "std::allocator_traits<std::allocator<*>::allocate*",
        "std::__new_allocator<*>::allocate",
        "__gnu_cxx::new_allocator<*>::allocate",
        "std::__1::allocator<*>::allocate*",
        "std::__1::allocator_traits<std::__1::allocator<*>::allocate*",
        "std::__1::__allocate_at_least*",
        "std::__1::__libcpp_allocate*",
        "std::__1::__libcpp_operator_new*",
        "je_*",
        "_rjem_*",
        "hook_invoke_*",
        "malloc_default",
        "__rust_alloc*",
        "__rust_realloc*",
        "__rdl_*",
        "__rustc::__rust_*alloc*",
        "__rustc::__rdl_*",
        "alloc::alloc::*",
        "<alloc::alloc::Global[ >]*",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (*name == *patterns[i] && fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static const Frame *leaf_of(const Profile *profile, uint32_t stack)
{
    return &profile->frames.items[profile->stacks.items[stack].frame];
}

static bool ends_in_code(const Profile *profile, uint32_t stack)
{
    return stack != STACK_ROOT &&
           profile_function(profile, leaf_of(profile, stack)->function)->key.module !=
               MODULE_ID_NONE;
}

uint32_t allocators_find_asker(const Profile *profile, uint32_t stack)
{
    for (uint32_t at = stack; at != STACK_ROOT; at = profile->stacks.items[at].parent) {
        const Frame *frame = leaf_of(profile, at);
        uint32_t caller = profile->stacks.items[at].parent;
        if (is_front_door(
                profile_text(profile, profile_function(profile, frame->function)->name)) &&
            ends_in_code(profile, caller))
            stack = caller;
        else if (!frame->inlined)
            break;
    }
    return stack;
}
