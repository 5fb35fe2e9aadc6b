#include "capture/call_plan.h"

#include <fnmatch.h>

#include "base/file.h"
#include "capture/builtin_allocator.h"
#include "capture/value_plan.h"
#include "object/demangle.h"
#include "object/traits.h"

// These go by their return address, or return twice.
static const char *const keepers[] = {"dlopen",          "dlmopen",    "dlsym",   "dlvsym",
                                      "dl_iterate_phdr", "setjmp",     "_setjmp", "__sigsetjmp",
                                      "sigsetjmp",       "getcontext", NULL};

// What compilers and loaders call for their own ends, some with conventions of their own.
static const char *const machinery[] = {
    "*mcount", "__fentry__", "__cyg_profile_func_*", "__monstartup", "_mcleanup", "__x86_*thunk*",
    "__llvm_retpoline*", "__aarch64_*", "__AArch64*Thunk_*", "__*_veneer", "__CortexA53843419_*",
    "e843419", "OUTLINED_FUNCTION_*", "call_weak_fn", "__morestack*", "__tls_get_addr",
    "__libc_start_*", "__libc_csu_*", "__cxa_finalize", "__gmon_start__", "_ITM_*", "dprof_*",
    "*.cold", "*.cold.*",
    // The leak check runs these in a task that shares a running thread's variables and ring.
    "__?san_*", "__sanitizer_*", "_Z*6__?san*", "_Z*11__sanitizer*", NULL};

// Where libc itself is traced: the hooks call these.
static const char *const needed_by_hooks[] = {"clock_gettime", "pthread_self",
                                              "pthread_getcpuclockid", "__errno_location", NULL};

typedef struct {
    const Planner *planner;
    Image *image;
    Candidate module; // with no function
    bool is_traced, only_counts, may_read_return;
    Layout layout;
    Survey survey;
    Stubs stubs;
    BuiltinAllocator allocator;
    ValuePlanner values;
    Extents moved;
    Strings scratch;
    TracePatched totals;
} Planning;

static void planning_free(Planning *planning)
{
    builtin_allocator_free(&planning->allocator);
    value_planner_free(&planning->values);
    stubs_free(&planning->stubs);
    survey_free(&planning->survey);
    layout_free(&planning->layout);
    vector_free(&planning->moved);
    strings_free(&planning->scratch);
}

void call_plan_free(CallPlan *plan)
{
    buffer_free(&plan->bytes);
    vector_free(&plan->places);
}

static bool is_among(const char *symbol, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if ((**patterns == '*' || **patterns == *symbol) && fnmatch(*patterns, symbol, 0) == 0)
            return true;
    return false;
}

// A sanitizer that is linked into the program stands in for one that a new ring needs.
static bool is_needed_by_hooks(const Planning *planning, const char *symbol)
{
    static const char *const stand_ins[] = {"*pthread_getcpuclockid*", NULL};
    return is_among(symbol, planning->module.is_in_program ? stand_ins : needed_by_hooks);
}

static Error *name_candidate(Planning *planning, const char *symbol, Candidate *candidate)
{
    const CallOptions *options = planning->planner->options;
    *candidate = planning->module;
    candidate->symbol = symbol;
    candidate->name = *symbol ? symbol : "?"; // which "." matches
    if ((options->choices.count || options->value_requests.count) && *symbol) {
        Demangled names;
        TRY(demangle(&planning->scratch, symbol, &names));
        candidate->name = strings_get(&planning->scratch, names.name);
    }
    return NULL;
}

static Error *judge(Planning *planning, const char *symbol, Verdict *verdict)
{
    const CallOptions *options = planning->planner->options;
    Candidate candidate;
    TRY(name_candidate(planning, symbol, &candidate));
    *verdict = planning->is_traced && !is_among(symbol, machinery)
                   ? call_options_judge(options, &candidate)
                   : (Verdict){0};
    return NULL;
}

static Error *order_values(Planning *planning, const char *symbol, const LayoutFunction *code,
                           CallFunction *function, StubOrder *order)
{
    Candidate candidate;
    ValuePlan plan;
    TRY(name_candidate(planning, symbol, &candidate));
    TRY(value_plan_make(&planning->values, &candidate, function->image, code, &plan));
    function->signature = plan.signature;
    function->result_kind = plan.result_kind;
    order->recipe = plan.recipe;
    return NULL;
}

// Gives the function its number, and its stub a hook. `code` is NULL for a library call.
static Error *order_tracing(Planning *planning, CallFunction function, const char *symbol,
                            const LayoutFunction *code, Verdict verdict, StubOrder *order)
{
    const CallOptions *options = planning->planner->options;
    if (!planning->only_counts && call_options_take_values(options))
        TRY(order_values(planning, symbol, code, &function, order));
    uint32_t number;
    TRY(call_functions_add(planning->planner->functions, function, symbol, &number));
    order->has_entry_hook = number != 0;
    order->tag = number << TAG_FUNCTION_SHIFT;
    order->entry_hook = HOOK_COUNT;
    if (planning->only_counts)
        return NULL;
    order->tag |= (verdict.begins_scope ? TAG_BEGINS_SCOPE : 0) |
                  (is_among(symbol, keepers) ? TAG_KEEPS_RETURN : 0);
    bool has_flags = order->tag != number << TAG_FUNCTION_SHIFT;
    order->entry_hook = has_flags                                    ? HOOK_ENTER_FULL
                        : call_options_have(options, CHOICE_BENEATH) ? HOOK_ENTER_SCOPED
                        : options->most_depth                        ? HOOK_ENTER_SHALLOW
                        : order->recipe.size                         ? HOOK_ENTER_FULL
                                                                     : HOOK_ENTER;
    return NULL;
}

static Error *plan_import(Planning *planning, uint32_t import)
{
    const char *symbol = planning->layout.imports.items[import].symbol;
    Verdict verdict = {0};
    if (planning->module.is_in_program && !planning->planner->options->no_library_calls)
        TRY(judge(planning, symbol, &verdict));
    // A traced function may reach one of these by a jump, with a thunk for a return address.
    StubOrder order = {!planning->only_counts && is_among(symbol, keepers),
                       .entry_hook = HOOK_ENTER_FULL, .tag = TAG_KEEPS_RETURN | TAG_IS_SILENT};
    if (verdict.is_traced)
        TRY(order_tracing(planning, (CallFunction){TRACE_FUNCTION_IMPORT}, symbol, NULL, verdict,
                          &order));
    planning->totals.library_calls += verdict.is_traced;
    return order.has_entry_hook ? stubs_add_import(&planning->stubs, import, &order) : NULL;
}

static Error *plan_imports(Planning *planning)
{
    AUTO_FREE bool *is_called = NULL;
    TRY(ALLOCATE(&is_called, planning->layout.imports.count));
    VECTOR_EACH (site, &planning->survey.import_sites)
        is_called[site->import] = true;
    for (uint32_t i = 0; i < planning->layout.imports.count; i++) {
        // In such builds every function passes its return address to a hook, and no further.
        const char *symbol = planning->layout.imports.items[i].symbol;
        planning->may_read_return |= strcmp(symbol, "__cyg_profile_func_enter") == 0 ||
                                     strcmp(symbol, "__tsan_func_entry") == 0 ||
                                     strcmp(symbol, "_mcount") == 0;
        if (is_called[i] && planning->is_traced)
            TRY(plan_import(planning, i));
    }
    return NULL;
}

static uint64_t file_offset(const Object *object, uint64_t address)
{
    const ObjectIdentity *identity = object_identity(object);
    for (const CodeRange *range = identity->ranges;
         range < identity->ranges + identity->range_count; range++)
        if (address - range->address < range->size)
            return address - range->address + range->offset;
    return 0;
}

static Error *write_left_out(Planning *planning, const LayoutFunction *function, const char *reason)
{
    Sink *sink = planning->planner->sink;
    TraceLeftOut record = {0, file_offset(planning->image->object, function->start),
                           function->symbol, reason};
    return recap_write(sink, planning->image, (TraceItem){TRACE_LEFT_OUT, .left_out = record});
}

static Error *plan_function(Planning *planning, size_t index)
{
    const LayoutFunction *function = &planning->layout.functions.items[index];
    Object *object = planning->image->object;
    Verdict verdict = {0};
    // Without a symbol, only a use as a function tells one from a piece of another.
    bool is_function =
        *function->symbol || (survey_marks(&planning->survey, function->start) & MARK_CALLED);
    if (is_function && function->start != object_entry(object))
        TRY(judge(planning, function->symbol, &verdict));
    AllocatorEntry *entry = builtin_allocator_entry(&planning->allocator, function->start);
    if (!verdict.is_traced && !entry)
        return NULL;

    Displaced displaced;
    const char *refusal;
    bool swaps_return = verdict.is_traced && !planning->only_counts && !planning->may_read_return;
    TRY(patchable_check(&planning->survey, index, swaps_return, &displaced, &refusal));
    if (!refusal && is_needed_by_hooks(planning, function->symbol))
        refusal = "is used by the tracer itself";
    if (refusal && verdict.is_traced)
        TRY(write_left_out(planning, function, refusal));
    // A traced function may reach it by a jump, with a thunk for a return address.
    bool unswaps =
        refusal && swaps_return && planning->survey.facts.items[index].reads_return_address;
    if (refusal && (entry || unswaps)) {
        verdict.is_traced = false;
        TRY(patchable_check(&planning->survey, index, false, &displaced, &refusal));
    }
    if (refusal)
        return NULL;

    StubOrder order = {unswaps, .entry_hook = HOOK_ENTER_FULL,
                       .tag = TAG_KEEPS_RETURN | TAG_IS_SILENT, .has_allocator_hook = entry != NULL,
                       .allocator_hook = entry ? entry->hook : 0};
    CallFunction traced = {TRACE_FUNCTION_CODE, planning->image,
                           file_offset(object, function->start)};
    if (verdict.is_traced)
        TRY(order_tracing(planning, traced, function->symbol, function, verdict, &order));
    planning->totals.functions += verdict.is_traced;
    uint32_t body;
    TRY(stubs_add_function(&planning->stubs, function->start, &displaced, &order, &body));
    if (entry)
        entry->body = body;
    return vector_push(&planning->moved, (Extent){displaced.start, displaced.end});
}

static Error *plan_functions(Planning *planning)
{
    enum { FUNCTIONS_BETWEEN_PULSES = 256 };
    const LayoutFunction *functions = planning->layout.functions.items;
    for (size_t i = 0; i < planning->layout.functions.count; i++) {
        if (i % FUNCTIONS_BETWEEN_PULSES == 0)
            planning->planner->pulse(planning->planner->pulse_context);
        if (!i || functions[i].start != functions[i - 1].start)
            TRY(plan_function(planning, i));
    }
    return NULL;
}

// Some languages' collectors and schedulers go by return addresses.
static Error *mind_language(Planning *planning, const ObjectTraits *traits)
{
    const char *note = NULL;
    if (traits->is_go || traits->has_small_stacks) {
        planning->is_traced = false;
        note = "%s runs on stacks that Go or OCaml 5 keeps small, so its calls are not traced; "
               "record it without --calls, or time its parts as regions of dprof.h";
    } else if (traits->is_ocaml && !planning->only_counts) {
        planning->only_counts = true;
        note = "%s is an OCaml program, whose collector needs its return addresses, so its calls "
               "are counted and not timed; add -F 999 for CPU samples, or time its parts as "
               "regions of dprof.h";
    }
    return note ? sink_warn(planning->planner->sink, note, planning->module.module) : NULL;
}

static Error *plan_module(Planning *planning, CallPlan *plan)
{
    const Planner *planner = planning->planner;
    Object *object = planning->image->object;
    bool wants_allocator = planner->wants_allocator && planning->module.is_in_program;
    if (!planning->is_traced && !wants_allocator)
        return NULL;
    ObjectTraits traits;
    TRY(object_traits(object, &traits));
    if (planning->is_traced)
        TRY(mind_language(planning, &traits));
    wants_allocator &= traits.allocator && !traits.is_go;
    if (!planning->is_traced && !wants_allocator)
        return NULL;

    TRY(layout_read(object, &planning->layout));
    planning->survey = (Survey){object, &planning->layout, planner->pulse, planner->pulse_context};
    planning->stubs.survey = &planning->survey;
    TRY(survey_run(&planning->survey));
    if (wants_allocator)
        TRY(builtin_allocator_find(&planning->allocator, &planning->survey));
    TRY(plan_imports(planning));
    TRY(plan_functions(planning));
    TRY(builtin_allocator_finish(&planning->allocator, &planning->stubs, &planning->moved,
                                 &plan->sees_allocator));
    PlanHead head = {.has_allocator = plan->sees_allocator,
                     .jemalloc_control = planning->allocator.jemalloc_control};
    TRY(stubs_finish(&planning->stubs, &planning->moved, head, &plan->bytes));
    plan->stub_size = buffer_size(&planning->stubs.code);
    plan->places = planning->stubs.places;
    planning->stubs.places = (StubPlaces){0};
    if (!planning->is_traced)
        return NULL;
    return recap_write(planner->sink, planning->image,
                       (TraceItem){TRACE_PATCHED, .patched = planning->totals});
}

Error *call_plan_make(const Planner *planner, Image *image, CallPlan *plan)
{
    SCOPED(planning_free)
    Planning planning = {
        planner, image, {path_base_name(image->path), image->kind == IMAGE_PROGRAM}};
    planning.is_traced = call_options_cover(planner->options, &planning.module);
    planning.values.planner = planner;
    planning.only_counts = planner->options->only_counts;
    if (!image->object && !planning.is_traced)
        return NULL;
    Error *error =
        image->object ? plan_module(&planning, plan) : error_new("its file cannot be read");
    if (!error || error_code(error))
        return error;
    buffer_clear(&plan->bytes);
    plan->sees_allocator = false;
    Error *failure = sink_warn(planner->sink, "%s is not patched: %s", planning.module.module,
                               error_message(error));
    error_free(error);
    return failure;
}
