#include "capture/value_plan.h"

#include "base/file.h"
#include "capture/libc_prototypes.h"
#include "object/convention.h"
#include "object/exports.h"

_Static_assert((int)MOST_PARAMETERS <= MOST_RECIPE_STEPS, "each may need a step");

// What the options ask of one function, beyond ValuePlanner.specs.
typedef struct {
    bool typed_arguments, typed_result;
    const ValueSpec *result;
} Wishes;

void value_planner_free(ValuePlanner *values)
{
    VECTOR_EACH (entry, &values->images)
        prototypes_close(entry->prototypes);
    table_free(&values->images);
    vector_free(&values->specs);
    buffer_free(&values->signature);
    buffer_free(&values->enumerators);
    buffer_free(&values->constant);
}

// A later spec for the same argument replaces the earlier.
static Error *add_spec(ValueSpecs *specs, const ValueSpec *spec)
{
    VECTOR_EACH (known, specs) {
        if (known->number == spec->number &&
            (known->format == VALUE_FLOAT) == (spec->format == VALUE_FLOAT)) {
            *known = *spec;
            return NULL;
        }
    }
    return vector_push(specs, *spec);
}

// A library call answers to the program's name, to its library's, and to "plt".
static bool matches(CallChoice *choice, Candidate candidate, bool is_import, const Image *library)
{
    if (call_choice_matches(choice, &candidate))
        return true;
    if (!is_import || !choice->module)
        return false;
    candidate.module = strcasecmp(choice->module, "plt") == 0 ? choice->module
                       : library                              ? path_base_name(library->path)
                                                              : "";
    return call_choice_matches(choice, &candidate);
}

static Error *gather_wishes(ValuePlanner *values, const Candidate *candidate, bool is_import,
                            const Image *image, Wishes *wishes)
{
    const CallOptions *options = values->planner->options;
    *wishes = (Wishes){options->takes_all_values, options->takes_all_values};
    values->specs.count = 0;
    VECTOR_EACH (request, &options->value_requests) {
        if (!matches(&request->choice, *candidate, is_import, image))
            continue;
        if (!request->specs.count)
            *(request->is_for_result ? &wishes->typed_result : &wishes->typed_arguments) = true;
        else if (request->is_for_result)
            wishes->result = vector_last(&request->specs);
        else
            VECTOR_EACH (spec, &request->specs)
                TRY(add_spec(&values->specs, spec));
    }
    wishes->typed_arguments &= !values->specs.count;
    wishes->typed_result &= !wishes->result;
    return NULL;
}

static Error *find_in_dwarf(ValuePlanner *values, Image *image, const LayoutFunction *function,
                            Prototype *prototype)
{
    const Planner *planner = values->planner;
    ImagePrototypes *entry = table_find(&values->images, &image->id);
    if (!entry) {
        TRY(table_put(&values->images, &image->id, &entry));
        TRY(prototypes_open(image->object, planner->pulse, planner->pulse_context,
                            &entry->prototypes));
        if (!entry->prototypes)
            TRY(sink_warn(planner->sink,
                          "%s has no debug information, so the types of its functions are not "
                          "known; build it with -g, or name the values, as in -A 'FUNCTION@arg1/s'",
                          path_base_name(image->path)));
    }
    return entry->prototypes ? prototypes_find(entry->prototypes, function, prototype) : NULL;
}

static bool is_named_by_user(const CallOptions *options, const Image *library)
{
    Candidate module = {path_base_name(library->path)};
    VECTOR_EACH (request, &options->value_requests)
        if (request->choice.module && call_choice_is_for_module(&request->choice, &module))
            return true;
    return call_options_cover(options, &module);
}

// The table comes first, since DWARF cannot tell a string from a buffer. For a library call, DWARF
// is read only if the user has named the library: it may be large, and the program is waiting.
static Error *find_prototype(ValuePlanner *values, const char *symbol, Image *image,
                             const LayoutFunction *function, Prototype *prototype)
{
    if (!image || (libc_is_in(path_base_name(image->path)) && libc_prototype(symbol, prototype)))
        return NULL;
    LayoutFunction exported = {.symbol = symbol};
    if (!function && is_named_by_user(values->planner->options, image) &&
        (exported.start = object_exported_function(image->object, symbol)))
        function = &exported;
    return function ? find_in_dwarf(values, image, function, prototype) : NULL;
}

static ValueSpec spec_of(const ValueType *type)
{
    static const ValueSpec by_kind[] = {
        [TYPE_VOID] = {VALUE_NONE},
        [TYPE_OTHER] = {VALUE_UNKNOWN},
        [TYPE_AGGREGATE] = {VALUE_AGGREGATE},
        [TYPE_SIGNED] = {VALUE_SIGNED, TAKE_SIGNED},
        [TYPE_UNSIGNED] = {VALUE_UNSIGNED, TAKE_UNSIGNED},
        [TYPE_BOOL] = {VALUE_BOOL, TAKE_UNSIGNED},
        [TYPE_CHAR] = {VALUE_CHAR, TAKE_UNSIGNED},
        [TYPE_FLOAT] = {VALUE_FLOAT, TAKE_FLOAT},
        [TYPE_POINTER] = {VALUE_POINTER, TAKE_UNSIGNED},
        [TYPE_STRING] = {VALUE_STRING, TAKE_STRING},
        [TYPE_SLICE] = {VALUE_STRING, TAKE_SLICE},
    };
    ValueSpec spec = by_kind[type->kind];
    if (spec.take)
        spec.size = (uint8_t)(type->long_double_bytes ? convention_long_double_size()
                                                      : SMALLER(type->size, sizeof(uint64_t)));
    return spec;
}

static bool translate_place(ValuePlace place, RecipePlace *result)
{
    *result = (RecipePlace){place.kind == PLACE_STACK             ? FROM_STACK
                            : place.kind == PLACE_VECTOR_REGISTER ? FROM_VECTOR_REGISTER
                                                                  : FROM_INTEGER_REGISTER,
                            (uint16_t)place.number};
    return place.kind != PLACE_UNKNOWN && place.kind != PLACE_CONSTANT &&
           place.number <= UINT16_MAX;
}

// Gives the spec's format, or VALUE_UNKNOWN if there is no way to get the value.
static ValueFormat add_step(ValuePlanner *values, ValueSpec spec, ValuePlace length_place)
{
    RecipeStep step = {spec.take, spec.size};
    if (!spec.take)
        return spec.format;
    if (spec.place.kind == PLACE_CONSTANT && spec.take == TAKE_STRING)
        spec.format = VALUE_POINTER;
    if (spec.place.kind == PLACE_CONSTANT && spec.take != TAKE_FLOAT) {
        signature_put_constant(&values->constant, spec.format, spec.size, spec.place.number);
        return spec.format;
    }
    if (!translate_place(spec.place, &step.places[0]) ||
        (spec.take == TAKE_SLICE && !translate_place(length_place, &step.places[1])) ||
        (spec.size > sizeof(uint64_t) && !convention_takes_long_double(spec.place)))
        return VALUE_UNKNOWN;
    values->recipe.steps[values->recipe.step_count++] = step;
    return spec.format;
}

static void list_enumerators(ValuePlanner *values, const Prototype *prototype,
                             const ValueType *type)
{
    for (uint32_t i = 0; i < type->enumerator_count; i++) {
        const Enumerator *enumerator = &prototype->enumerators[type->first_enumerator + i];
        signature_put_enumerator(&values->enumerators, type->size, enumerator->value,
                                 enumerator->name);
    }
}

// It takes the constant and the enumerators that have been put aside.
static void add_field(ValuePlanner *values, ValueFormat format, uint8_t size, const char *name)
{
    SignatureField field = {format, size, name, buffer_bytes(&values->constant)};
    if (format != VALUE_UNKNOWN)
        field.enumerators = buffer_bytes(&values->enumerators);
    signature_put_field(&values->signature, &field);
    buffer_clear(&values->constant);
    buffer_clear(&values->enumerators);
}

static void add_result(ValuePlanner *values, const Wishes *wishes, const Prototype *prototype)
{
    ValueSpec spec = wishes->result ? *wishes->result : (ValueSpec){VALUE_NONE};
    if (wishes->typed_result) {
        spec = spec_of(&prototype->result);
        if (spec.take && (!prototype->result_is_certain || spec.take == TAKE_SLICE))
            spec = (ValueSpec){VALUE_UNKNOWN};
        list_enumerators(values, prototype, &prototype->result);
    }
    values->recipe.result_kind =
        (uint8_t)(spec.take << RESULT_TAKE_SHIFT | (spec.size & RESULT_SIZE_MASK));
    add_field(values, spec.format, spec.size, "");
}

static void add_arguments(ValuePlanner *values, const Wishes *wishes, const Prototype *prototype)
{
    for (size_t i = 0; i < SMALLER(values->specs.count, MOST_RECIPE_STEPS); i++) {
        ValueSpec spec = values->specs.items[i];
        add_field(values, add_step(values, spec, (ValuePlace){0}), spec.size, "");
    }
    for (size_t i = 0; wishes->typed_arguments && i < prototype->count; i++) {
        const Parameter *parameter = &prototype->parameters[i];
        ValueSpec spec = spec_of(&parameter->type);
        spec.place = parameter->place;
        list_enumerators(values, prototype, &parameter->type);
        add_field(values, add_step(values, spec, parameter->length_place), spec.size,
                  parameter->name);
    }
    if (wishes->typed_arguments ? prototype->has_more : values->specs.count > MOST_RECIPE_STEPS)
        add_field(values, VALUE_MORE, 0, "");
}

Error *value_plan_make(ValuePlanner *values, const Candidate *candidate, Image *image,
                       const LayoutFunction *function, ValuePlan *plan)
{
    const Planner *planner = values->planner;
    *plan = (ValuePlan){0};
    if (!function)
        image = call_functions_find_library(&planner->sink->space, planner->pid, candidate->symbol);
    Wishes wishes;
    TRY(gather_wishes(values, candidate, !function, image, &wishes));
    Prototype prototype = {0};
    if (wishes.typed_arguments || wishes.typed_result)
        TRY(find_prototype(values, candidate->symbol, image, function, &prototype));
    if (!values->specs.count && !wishes.result && !prototype.count && !prototype.result.kind)
        return NULL;

    Recipe *recipe = &values->recipe;
    recipe->step_count = 0;
    buffer_clear(&values->signature);
    add_result(values, &wishes, &prototype);
    add_arguments(values, &wishes, &prototype);
    *plan = (ValuePlan){buffer_bytes(&values->signature), .result_kind = recipe->result_kind};
    if (recipe->step_count || recipe->result_kind)
        plan->recipe = (Bytes){(const uint8_t *)recipe,
                               offsetof(Recipe, steps) + recipe->step_count * sizeof(RecipeStep)};
    TRY(buffer_check(&values->constant));
    TRY(buffer_check(&values->enumerators));
    return buffer_check(&values->signature);
}
