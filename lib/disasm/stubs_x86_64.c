#include "disasm/stubs.h"

#include "disasm/decoding_x86_64.h"
#include "disasm/step.h"
#include "disasm/stubs_writing.h"

enum { OP_TRAP = 0xcc, DISTANCE_SIZE = 4 };

#define PUT(stubs, bytes) buffer_put(&(stubs)->code, bytes, sizeof(bytes) - 1)

static void put_distance_in_stubs(Stubs *stubs, uint64_t offset)
{
    put_number(stubs, offset - here(stubs) - DISTANCE_SIZE);
}

static Error *put_distance_to_module(Stubs *stubs, uint64_t address)
{
    TRY(vector_push(&stubs->distances, here(stubs)));
    put_distance_in_stubs(stubs, address);
    return NULL;
}

// Returns where the hook will return to.
static uint32_t put_entry_hook(Stubs *stubs, const StubOrder *order)
{
    if (!order->has_entry_hook)
        return 0;
    PUT(stubs, "\xff\x15"); // call *hook(%rip)
    put_distance_in_stubs(stubs, order->entry_hook * sizeof(uint64_t));
    uint32_t from = here(stubs);
    PUT(stubs, "\x0f\x1f\x80"); // nopl tag(%rax)
    put_number(stubs, order->tag | (order->recipe.size ? TAG_HAS_RECIPE : 0));
    if (order->recipe.size)
        PUT(stubs, "\x0f\x1f\x80\0\0\0\0");
    return from;
}

static Error *put_recipe(Stubs *stubs, const StubOrder *order, uint32_t from)
{
    enum { SECOND_OPERAND = 10 };
    if (from && order->recipe.size) {
        set_number(stubs, from + SECOND_OPERAND, here(stubs) - from);
        buffer_put(&stubs->code, order->recipe.data, order->recipe.size);
    }
    return buffer_check(&stubs->code);
}

Error *stubs_add_import(Stubs *stubs, uint32_t import, const StubOrder *order)
{
    const Layout *layout = stubs->survey->layout;
    TRY(vector_resize(&stubs->import_stubs, layout->imports.count));
    align(stubs, OP_TRAP);
    stubs->import_stubs.items[import] = here(stubs);
    TRY(note_place(stubs, 0));
    uint32_t from = put_entry_hook(stubs, order);
    PUT(stubs, "\xff\x25"); // jmp *slot(%rip), so that lazy binding works as ever
    TRY(put_distance_to_module(stubs, layout->imports.items[import].slot));
    return put_recipe(stubs, order, from);
}

static uint32_t stub_of_slot(const Stubs *stubs, uint64_t slot)
{
    const Layout *layout = stubs->survey->layout;
    size_t before = vector_count_up_to(&layout->imports, slot, slot);
    return before && stubs->import_stubs.count && layout->imports.items[before - 1].slot == slot
               ? stubs->import_stubs.items[before - 1]
               : 0;
}

// With `as_jump`, an indirect call becomes the jump with the same operand.
static Error *put_copy(Stubs *stubs, Bytes code, uint64_t address, bool as_jump)
{
    enum { CALL_TO_JUMP = (0x2 ^ 0x4) << 3 };
    Decoding decoding;
    decoding_read(code, &decoding);
    uint32_t start = here(stubs);
    buffer_put(&stubs->code, code.data, code.size);
    TRY(buffer_check(&stubs->code));
    if (as_jump)
        stubs->code.bytes.items[start + decoding.modrm_at] ^= CALL_TO_JUMP;
    if (!decoding.is_relative)
        return NULL;
    uint32_t field = start + decoding.modrm_at + 1;
    set_number(stubs, field, (uint64_t)decoding.displacement + address - start);
    return vector_push(&stubs->distances, field);
}

// The callee must see the original return address, which unwind tables and collectors know. It is
// pushed by a real call, so that the CPU's own stack of returns keeps its depth.
static Error *push_return_address(Stubs *stubs, uint64_t return_address)
{
    PUT(stubs, "\xe8\x01\0\0\0");
    uint32_t pushed = here(stubs);
    TRY(note_place(stubs, return_address));
    PUT(stubs, "\xcc");
    TRY(note_place(stubs, 0));
    PUT(stubs, "\x48\x81\x04\x24"); // addq $distance, (%rsp)
    TRY(vector_push(&stubs->distances, here(stubs)));
    put_number(stubs, return_address - pushed);
    return NULL;
}

static Error *put_moved(Stubs *stubs, Bytes code, uint64_t address, const CodeStep *step)
{
    TRY(note_place(stubs, address));
    if (step->kind == MOVE_CALL)
        TRY(push_return_address(stubs, address + step->size));
    uint32_t import = step->slot ? stub_of_slot(stubs, step->slot) : 0;
    if (import) {
        PUT(stubs, "\xe9");
        put_distance_in_stubs(stubs, import);
        return NULL;
    }
    if (!step->target)
        return put_copy(stubs, code, address, step->kind == MOVE_CALL);
    if (step->kind == MOVE_BRANCH) {
        uint8_t condition = code.data[code.size - (step->has_wide_distance ? 5 : 2)] & 0x0f;
        buffer_put(&stubs->code, (uint8_t[]){0x0f, 0x80 | condition}, 2);
    } else {
        PUT(stubs, "\xe9");
    }
    return put_distance_to_module(stubs, step->target);
}

// Of an instruction that ends at `end`, with a distance to `offset` in the stubs.
static Error *add_write(Stubs *stubs, uint64_t end, const char *opcode, uint32_t offset)
{
    size_t size = strlen(opcode);
    PlanWrite write = {end - DISTANCE_SIZE - size, (uint8_t)(size + DISTANCE_SIZE), true};
    memcpy(write.bytes, opcode, size);
    memcpy(write.bytes + size, &(uint32_t){(uint32_t)(offset - end)}, DISTANCE_SIZE);
    return vector_push(&stubs->writes, write);
}

Error *stubs_add_function(Stubs *stubs, uint64_t start, const Displaced *displaced,
                          const StubOrder *order, uint32_t *body)
{
    align(stubs, OP_TRAP);
    TRY(add_write(stubs, displaced->start + PATCH_SIZE, "\xe9", here(stubs)));
    TRY(note_place(stubs, start));
    uint32_t from = put_entry_hook(stubs, order);
    if (order->has_allocator_hook) {
        PUT(stubs, "\xff\x15"); // call *hook(%rip)
        put_distance_in_stubs(stubs, order->allocator_hook * sizeof(uint64_t));
        PUT(stubs, "\xc3"); // ret; the hook finds the body just after it
    }
    *body = here(stubs);
    CodeStep step;
    for (uint64_t address = displaced->start; address < displaced->end; address += step.size) {
        Bytes code = object_code(stubs->survey->object, address);
        step = code_step(code, address);
        if (!step.size)
            return error_new("its file changed while it was read");
        TRY(put_moved(stubs, (Bytes){code.data, step.size}, address, &step));
    }
    if (displaced->goes_on) {
        TRY(note_place(stubs, displaced->end));
        PUT(stubs, "\xe9");
        TRY(put_distance_to_module(stubs, displaced->end));
    }
    return put_recipe(stubs, order, from);
}

Error *stubs_divert(Stubs *stubs, const Transfer *transfer, uint32_t offset)
{
    return add_write(stubs, transfer->address + transfer->size, "", offset);
}

// A call or jump through a slot is as long as a direct one with a prefix that does nothing.
Error *stubs_end_code(Stubs *stubs, const Extents *moved)
{
    VECTOR_EACH (site, &stubs->survey->import_sites) {
        uint32_t stub = stubs->import_stubs.count ? stubs->import_stubs.items[site->import] : 0;
        if (stub && !extents_hold(moved, site->address))
            TRY(add_write(stubs, site->address + site->size,
                          site->is_call ? "\x67\xe8" : "\x67\xe9", stub));
    }
    align(stubs, OP_TRAP);
    return NULL;
}
