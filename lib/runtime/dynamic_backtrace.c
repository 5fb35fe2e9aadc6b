// Unwinders pass through a thunk as through a frame. These keep it from the program's sight.

#include "runtime/dynamic_backtrace.h"

#include <string.h>
#include <unwind.h>

#include "runtime/dynamic_binding.h"
#include "runtime/dynamic_hooks.h"
#include "runtime/thunks.h"

EXPORTED int backtrace(void **frames, int most); // musl has no execinfo.h

static Code *find_real(const char *name, Code **known)
{
    if (!__atomic_load_n(known, __ATOMIC_RELAXED))
        binding_find_real(&(Binding){name}, 1, known);
    return __atomic_load_n(known, __ATOMIC_RELAXED);
}

// Inlined, so that the return address is the program's even in a build without tail calls.
INLINED int backtrace_without_thunks(void **frames, int most, typeof(backtrace) *real)
{
    // Each frame may have a thunk, and this function is one more.
    enum { ON_STACK = 2 * 64 + 2 };
    int room = most < INT32_MAX / 4 ? 2 * most + 2 : INT32_MAX / 2;
    void *few[ON_STACK], **all = room <= ON_STACK ? few : system_allocate(room * sizeof *all);
    if (!all)
        return 0;
    int count = real(all, room), kept = 0, first = 0;
    // A sanitizer may add frames of its own before this one.
    while (first < count && all[first] != __builtin_return_address(0))
        first++;
    for (int i = first < count ? first : 0; i < count && kept < most; i++)
        if (!is_in_thunk((uint64_t)all[i]))
            frames[kept++] = all[i];
    if (all != few)
        system_call(SYS_munmap, all, room * sizeof *all);
    return kept;
}

int backtrace(void **frames, int most)
{
    static Code *known;
    typeof(backtrace) *real = (typeof(backtrace) *)find_real("backtrace", &known);
    if (!real)
        return 0;
    return thunk_area.size && most > 0 ? backtrace_without_thunks(frames, most, real)
                                       : real(frames, most);
}

typedef struct {
    _Unwind_Trace_Fn visit;
    void *argument;
    typeof(_Unwind_GetIP) *get_ip;
    bool is_past_runtime;
} Visit;

static _Unwind_Reason_Code visit_unless_thunk(struct _Unwind_Context *context, void *argument)
{
    Visit *visit = argument;
    bool is_hidden = !visit->is_past_runtime || is_in_thunk(visit->get_ip(context));
    visit->is_past_runtime = true;
    return is_hidden ? _URC_NO_REASON : visit->visit(context, visit->argument);
}

static Code *real_unwind, *real_get_ip;

NOT_INLINED static _Unwind_Reason_Code unwind_without_thunks(_Unwind_Trace_Fn function,
                                                             void *argument)
{
    Visit visit = {function, argument, (typeof(_Unwind_GetIP) *)real_get_ip};
    return ((typeof(_Unwind_Backtrace) *)real_unwind)(visit_unless_thunk, &visit);
}

// Not exported, since a program without libgcc_s must go on finding none.
void backtrace_take_over_unwinder(void)
{
    static const Binding binding = {"_Unwind_Backtrace", (Code *)unwind_without_thunks, true};
    if (find_real(binding.name, &real_unwind) && find_real("_Unwind_GetIP", &real_get_ip))
        binding_redirect_slots(&binding, real_unwind);
}

Code *real_dlopen, *real_dlmopen, *real_dlsym;

static void take_over(const char *name, Code *wrapper, Code **real)
{
    if (find_real(name, real))
        binding_redirect_slots(&(Binding){name, wrapper, true}, *real);
}

void backtrace_take_over_loader(void)
{
    take_over("dlopen", unswapped_dlopen, &real_dlopen);
    take_over("dlmopen", unswapped_dlmopen, &real_dlmopen);
    take_over("dlsym", unswapped_dlsym, &real_dlsym);
}
