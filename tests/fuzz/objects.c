// All that reads an ELF file, which is the whole input: naming, unwinding, and planning patches.
#include "capture/call_plan.h"
#include "object/cfi.h"
#include "object/internal.h"
#include "object/resolve.h"
#include "tests/fuzz/process.h"

enum { MOST_ADDRESSES = 256 };

// Spread over the code.
static Error *pick_addresses(const Object *object, Addresses *addresses)
{
    CodeRange code = object_identity(object)->ranges[0];
    for (uint64_t i = 0; i < SMALLER(code.size, MOST_ADDRESSES); i++)
        TRY(vector_push(addresses, code.address + i * LARGER(code.size / MOST_ADDRESSES, 1)));
    return NULL;
}

Error *fuzz_names(Bytes input)
{
    SCOPED(sink_free) Sink sink = {0};
    SpaceProcess process = {0};
    Image *image;
    TRY(process_load(&sink, &process, input, &image));
    vector_free(&process.mappings);
    AUTO_VECTOR Addresses addresses = {0};
    TRY(pick_addresses(image->object, &addresses));
    SCOPED(names_free) Names names = {0};
    TRY(object_resolve(image->object, &addresses, true, &names));
    REQUIRE(names.places.count == addresses.count);
    VECTOR_EACH (place, &names.places)
        REQUIRE(place->count && place->first + place->count <= names.frames.count);
    VECTOR_EACH (address, &addresses)
        TRY(object_cfi_row(image->object, *address, &(CfiRow){0}, &(bool){0}));
    return NULL;
}

static Error *start_program(Sink *sink, Bytes file, SpaceProcess **process, Image **image)
{
    TRY(process_start(sink, process));
    return process_load(sink, *process, file, image);
}

// The file's section .stack is the copy of the stack, and a walk starts at each address.
Error *fuzz_unwind(Bytes input)
{
    SCOPED(sink_free) Sink sink = {0};
    SpaceProcess *process;
    Image *image;
    TRY(start_program(&sink, input, &process, &image));
    Bytes stack = elf_file_bytes_of(image->object->binary, ".stack");
    uint64_t sp = object_section_address(image->object, ".stack");
    AUTO_VECTOR Addresses addresses = {0};
    TRY(pick_addresses(image->object, &addresses));
    VECTOR_EACH (pc, &addresses) {
        SampledStack sample = {
            .copy = {sp, stack.size, stack.data}, .chain = stack, .lacks_registers = *pc % 2};
        for (unsigned reg = 0; reg < REGISTER_COUNT; reg++) {
            sample.registers.values[reg] = reg == REGISTER_PC   ? *pc
                                           : reg == REGISTER_SP ? sp
                                                                : sp + 2 * sizeof sp;
            bool is_known = !sample.lacks_registers || reg == REGISTER_PC || reg == REGISTER_SP;
            sample.registers.known |= (typeof(sample.registers.known))is_known << reg;
        }
        TRY(unwinder_walk(&sink.unwinder, process, &sample));
        // A walk that goes round in circles is cut, but only after thousands of frames.
        if (sink.unwinder.frames.count > stack.size)
            break;
    }
    return NULL;
}

static void ignore_pulse(void *context)
{
}

static void check_plan(Bytes plan)
{
    PlanHead head;
    if (!plan.size)
        return;
    memcpy(&head, plan.data, sizeof head);
    REQUIRE(plan_size(&head) == plan.size);
    Cursor cursor = {plan, sizeof head + head.stub_size};
    for (uint32_t i = 0; i < head.distance_count; i++) {
        uint32_t offset = cursor_u32(&cursor);
        REQUIRE(offset == NO_ID || offset + sizeof offset <= head.stub_size);
    }
}

Error *fuzz_planner(Bytes input)
{
    SCOPED(sink_free) Sink sink = {0};
    SpaceProcess *process;
    Image *image;
    TRY(start_program(&sink, input, &process, &image));
    // Prototypes are read only from a real file.
    object_release(&image->object);
    TRY(object_from_fd(fuzz_make_file(input), image->path, &sink.space.images.search,
                       &image->object));
    SCOPED(call_options_free) CallOptions options = {.is_on = true, .takes_all_values = true};
    TRY(call_options_add_values(&options, false, "main@arg1/i32,arg2/s,fparg1,arg9"));
    SCOPED(call_functions_free) CallFunctions functions = {0};
    SCOPED(call_plan_free) CallPlan plan = {0};
    TRY(call_plan_make(&(Planner){&sink, &options, &functions, true, ignore_pulse, NULL, FUZZ_PID},
                       image, &plan));
    check_plan(buffer_bytes(&plan.bytes));
    return process_finish(&sink);
}
