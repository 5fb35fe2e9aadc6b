#include "annotate/listing.h"

#include "object/bodies.h"
#include "object/resolve.h"

enum { MOST_CODE_BYTES = 4 << 20 };

typedef struct {
    Listing *listing;
    const Profile *profile;
    const Function *function;
    Disassembler *disassembler;
    Addresses own_starts; // of the bodies that are the function's own
} Reader;

static void reader_free(Reader *reader)
{
    disassembler_release(&reader->disassembler);
    vector_free(&reader->own_starts);
}

void listing_free(Listing *listing)
{
    object_release(&listing->object);
    vector_free(&listing->bodies);
    vector_free(&listing->steps);
    names_free(&listing->names);
    strings_free(&listing->texts);
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const Extent *)left)->start, ((const Extent *)right)->start);
}

// Adds the bodies around some addresses, keeping all in order and disjoint.
static Error *add_bodies(Reader *reader, Addresses *addresses, bool are_own)
{
    Listing *listing = reader->listing;
    vector_sort(addresses, addresses_compare);
    AUTO_FREE Extent *found = NULL;
    TRY(ALLOCATE(&found, addresses->count));
    TRY(object_bodies(listing->object, addresses, found));
    for (size_t i = 0; i < addresses->count; i++) {
        TRY(vector_push(&listing->bodies, found[i]));
        if (are_own)
            TRY(vector_push(&reader->own_starts, found[i].start));
    }
    vector_sort(&reader->own_starts, addresses_compare);
    vector_sort(&listing->bodies, by_start);
    size_t kept = 0;
    uint64_t end = 0, size = 0;
    VECTOR_EACH (body, &listing->bodies) {
        if (body->start < end || body->end <= body->start ||
            body->end - body->start > MOST_CODE_BYTES - size)
            continue;
        end = body->end;
        size += body->end - body->start;
        listing->bodies.items[kept++] = *body;
    }
    listing->bodies.count = kept;
    return NULL;
}

static Error *add_sampled_bodies(Reader *reader, const Costs *costs, bool are_own)
{
    AUTO_VECTOR Addresses addresses = {0};
    uint64_t address;
    VECTOR_EACH (place, &costs->addresses)
        if (place->is_inlined != are_own && place->offset &&
            object_address_of(reader->listing->object, place->offset, &address))
            TRY(vector_push(&addresses, address));
    return add_bodies(reader, &addresses, are_own);
}

static Error *add_step(Listing *listing, const Instruction *instruction, Step step)
{
    TRY(strings_add(&listing->texts, instruction->text, &step.text));
    SlotContents slot = {0};
    if (instruction->slot)
        slot = object_slot(listing->object, instruction->slot);
    Demangled callee = {0};
    if (slot.symbol)
        TRY(demangle(&listing->texts, slot.symbol, &callee));
    step.callee = callee.name;
    step.size = instruction->size;
    step.flow = instruction->flow;
    step.target = instruction->target ? instruction->target : slot.address;
    listing->unknown_count += !instruction->is_known;
    return vector_push(&listing->steps, step);
}

static Error *decode_bodies(Reader *reader)
{
    Listing *listing = reader->listing;
    listing->steps.count = listing->unknown_count = 0;
    VECTOR_EACH (body, &listing->bodies) {
        Bytes code = object_code(listing->object, body->start);
        code.size = SMALLER(code.size, body->end - body->start);
        Instruction instruction;
        for (size_t at = 0; at < code.size; at += instruction.size) {
            disassemble(reader->disassembler, (Bytes){code.data + at, code.size - at},
                        body->start + at, &instruction);
            TRY(add_step(listing, &instruction, (Step){body->start + at, .starts_body = !at}));
        }
    }
    return NULL;
}

static const Extent *body_at(const Listing *listing, uint64_t address)
{
    size_t before = vector_count_up_to(&listing->bodies, start, address);
    return before && address < listing->bodies.items[before - 1].end
               ? &listing->bodies.items[before - 1]
               : NULL;
}

static bool is_in_own_body(const Reader *reader, uint64_t address)
{
    const Extent *body = body_at(reader->listing, address);
    size_t at = body ? addresses_from(&reader->own_starts, body->start) : SIZE_MAX;
    return at < reader->own_starts.count && reader->own_starts.items[at] == body->start;
}

// Names the targets of calls, and of jumps that leave the listing. Those jumps that lead to a part
// of the function itself, such as its cold part, go into `parts`.
static Error *name_targets(Reader *reader, Addresses *parts)
{
    Listing *listing = reader->listing;
    AUTO_VECTOR Addresses targets = {0};
    VECTOR_EACH (step, &listing->steps)
        if (step->target)
            TRY(vector_push(&targets, step->target));
    vector_sort(&targets, addresses_compare);
    SCOPED(names_free) Names names = {0};
    TRY(object_resolve(listing->object, &targets, false, &names));
    VECTOR_EACH (step, &listing->steps) {
        if (!step->target || (step->flow == FLOW_JUMP && body_at(listing, step->target)))
            continue;
        FrameSpan place = names.places.items[addresses_from(&targets, step->target)];
        Demangled callee = names.functions.items[names.frames.items[place.first].function].names;
        TRY(strings_add(&listing->texts, strings_get(&names.strings, callee.name), &step->callee));
        if (step->flow == FLOW_JUMP && is_in_own_body(reader, step->address) &&
            strcmp(strings_get(&names.strings, callee.signature),
                   profile_text(reader->profile, reader->function->key.signature)) == 0)
            TRY(vector_push(parts, step->target));
    }
    return NULL;
}

static bool is_the_function(const Reader *reader, const NamedFunction *candidate)
{
    const Strings *strings = &reader->listing->names.strings;
    FunctionKey key = reader->function->key;
    const char *signature = profile_text(reader->profile, key.signature);
    if (candidate->key.line != key.line || strcmp(strings_get(strings, candidate->key.file),
                                                  profile_text(reader->profile, key.file)) != 0)
        return false;
    // Where it is not inlined, a C function goes by its symbol, which may be an alias.
    return strcmp(strings_get(strings, candidate->names.signature), signature) == 0 ||
           (key.line && !strpbrk(signature, "<(:"));
}

static Error *place_steps(Reader *reader)
{
    Listing *listing = reader->listing;
    AUTO_VECTOR Addresses addresses = {0};
    VECTOR_EACH (step, &listing->steps)
        TRY(vector_push(&addresses, step->address));
    TRY(object_resolve(listing->object, &addresses, true, &listing->names));
    for (size_t i = 0; i < listing->steps.count; i++) {
        Step *step = &listing->steps.items[i];
        step->depth = is_in_own_body(reader, step->address) ? 0 : NO_ID;
        for (uint32_t at = 0; step->depth == NO_ID && at < listing->names.places.items[i].count;
             at++)
            if (is_the_function(
                    reader,
                    &listing->names.functions.items[listing_frame(listing, i, at)->function]))
                step->depth = at;
    }
    return NULL;
}

static const char *why_no_binary(const Profile *profile, const Module *module)
{
    if (module->kind == MODULE_KERNEL)
        return "dprof does not read the kernel's code";
    if (module->kind == MODULE_JIT)
        return "it was generated at run time";
    if (!profile->recording.format)
        return "this is no real function";
    if (profile->recording.lacks_mappings)
        return "perf's text has no mappings or build IDs to find it by; use 'perf annotate', or "
               "'dprof record'";
    if (!module->path)
        return "the profile does not say which binary it is in";
    return "the profile leads to no binary that is known to be the one that ran; name a "
           "copy's " OBJECT_COPY_OPTIONS;
}

static Error *open_object(Listing *listing, const Profile *profile, uint32_t function,
                          const ObjectSearch *search)
{
    const Module *module = profile_module_of(profile, function);
    if (!module->identity)
        return error_new("%s", why_no_binary(profile, module));
    return object_find(module->identity, search, &listing->object);
}

Error *listing_read(Listing *listing, const Profile *profile, uint32_t function, const Costs *costs,
                    const AnnotateOptions *options)
{
    SCOPED(reader_free) Reader reader = {listing, profile, profile_function(profile, function)};
    TRY(open_object(listing, profile, function, options->search));
    if (object_is_foreign(listing->object))
        return error_new("%s is for another kind of CPU; annotate it on a machine of that kind",
                         object_identity(listing->object)->path);
    TRY(disassembler_open(options->syntax, &reader.disassembler));
    TRY(add_sampled_bodies(&reader, costs, true));
    TRY(add_sampled_bodies(&reader, costs, false));
    AUTO_VECTOR Addresses parts = {0};
    TRY(decode_bodies(&reader));
    TRY(name_targets(&reader, &parts));
    if (parts.count) {
        TRY(add_bodies(&reader, &parts, true));
        TRY(decode_bodies(&reader));
        TRY(name_targets(&reader, &parts));
    }
    if (listing->steps.count)
        return place_steps(&reader);
    const char *path = object_identity(listing->object)->path;
    return listing->bodies.count
               ? error_new("only the debug file of %s was found; put the file itself back", path)
               : error_new("nothing in %s tells where the function starts; install its symbols",
                           path);
}
