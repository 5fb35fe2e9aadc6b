// runtime/dynamic_hooks_aarch64.c shows what a stub looks like.

#include "disasm/stubs.h"

#include "disasm/step.h"
#include "disasm/stubs_writing.h"
#include "object/instruction_aarch64.h"

#define PUSH_LINK UINT32_C(0xa9bf43fe) // stp x30, x16, [sp, -16]!
#define POP_LINK UINT32_C(0xa8c143fe)  // ldp x30, x16, [sp], 16
#define B UINT32_C(0x14000000)
#define BL UINT32_C(0x94000000)
#define BR UINT32_C(0xd61f0000)
#define BLR UINT32_C(0xd63f0000)
#define RET UINT32_C(0xd65f03c0)
#define ADRP UINT32_C(0x90000000)
#define ADD UINT32_C(0x91000000)
#define LDR UINT32_C(0xf9400000)
#define EOR UINT32_C(0xca000000)
#define CBNZ UINT32_C(0xb5000000)

enum { OP_TRAP = 0, PAGE_MASK = (1 << PAGE_SHIFT) - 1, HOOK_CALL_LENGTH = 3 };

// A distance that is too long wraps, and comes right once the runtime has added its shift.
static uint32_t far_branch(uint32_t opcode, uint64_t from, uint64_t to)
{
    return opcode | bits_of((uint32_t)(to - from), 2, 26);
}

static void put_page(Stubs *stubs, unsigned to, uint64_t address)
{
    uint32_t pages = (uint32_t)((address >> PAGE_SHIFT) - (here(stubs) >> PAGE_SHIFT));
    put_number(stubs, ADRP | bits_of(pages, 0, 2) << 29 | bits_of(pages, 2, 19) << 5 | to);
}

static void put_load(Stubs *stubs, unsigned to, uint64_t address)
{
    put_page(stubs, to, address);
    put_number(stubs, LDR | (address & PAGE_MASK) / sizeof(uint64_t) << 10 | to << 5 | to);
}

// Comes before an instruction whose distance leads into the module.
static Error *note_distance(Stubs *stubs)
{
    return vector_push(&stubs->distances, here(stubs));
}

static Error *put_address(Stubs *stubs, unsigned to, uint64_t address)
{
    TRY(note_distance(stubs));
    put_page(stubs, to, address);
    if (address & PAGE_MASK && to != STACK_POINTER) // there, the number stands for no register
        put_number(stubs, ADD | (address & PAGE_MASK) << 10 | to << 5 | to);
    return NULL;
}

static Error *put_jump_to_module(Stubs *stubs, uint64_t address)
{
    TRY(note_place(stubs, address));
    TRY(note_distance(stubs));
    put_number(stubs, far_branch(B, here(stubs), address));
    return NULL;
}

// The frame is as at `place` before the push and after the pop.
static Error *put_push(Stubs *stubs, uint64_t place)
{
    TRY(note_place(stubs, place));
    put_number(stubs, PUSH_LINK);
    return note_place(stubs, 0);
}

static Error *put_pop(Stubs *stubs, uint64_t place)
{
    put_number(stubs, POP_LINK);
    return note_place(stubs, place);
}

static void put_hook_call(Stubs *stubs, HookKind hook)
{
    put_load(stubs, X16, hook * sizeof(uint64_t));
    put_number(stubs, BLR | X16 << 5);
}

// Gives the offset of the distance to the recipe.
static uint32_t put_tag(Stubs *stubs, const StubOrder *order)
{
    put_number(stubs, 0);
    put_number(stubs, order->tag | (order->recipe.size ? TAG_HAS_RECIPE : 0));
    return here(stubs) - 2 * INSTRUCTION_SIZE;
}

static Error *put_recipe(Stubs *stubs, const StubOrder *order, uint32_t field)
{
    enum { TO_HOOKS_RETURN = (3 + HOOK_CALL_LENGTH) * INSTRUCTION_SIZE };
    if (order->has_entry_hook && order->recipe.size) {
        set_number(stubs, field, here(stubs) - field - TO_HOOKS_RETURN);
        buffer_put(&stubs->code, order->recipe.data, order->recipe.size);
    }
    return buffer_check(&stubs->code);
}

static Error *add_write(Stubs *stubs, uint64_t address, uint32_t opcode, uint32_t offset)
{
    PlanWrite write = {address, INSTRUCTION_SIZE, true};
    memcpy(write.bytes, &(uint32_t){far_branch(opcode, address, offset)}, INSTRUCTION_SIZE);
    return vector_push(&stubs->writes, write);
}

static Error *read_instruction(const Stubs *stubs, uint64_t address, uint32_t *word)
{
    return instruction_read(object_code(stubs->survey->object, address), word)
               ? NULL
               : error_new("its file changed while it was read");
}

// Outside the PLT, the survey has only guessed what the register holds. So the stub compares it
// with the slot, and unless they agree goes on at once.
static Error *put_check(Stubs *stubs, const ImportSite *site, unsigned via)
{
    TRY(put_push(stubs, site->address));
    TRY(note_distance(stubs));
    put_load(stubs, LINK, stubs->survey->layout->imports.items[site->import].slot);
    put_number(stubs, EOR | via << 16 | LINK << 5 | LINK);
    enum { TO_CALL = 4 }; // past this branch, the tag's two words and the second push
    put_number(stubs, CBNZ | (1 + TO_CALL + HOOK_CALL_LENGTH) << 5 | LINK);
    put_number(stubs, B | TO_CALL);
    return NULL;
}

// The stub takes the place of the br or blr, so lazy binding works as ever. It is in no guarded
// page, and so may go to a landing pad for calls by any register.
static Error *add_site(Stubs *stubs, const ImportSite *site, const StubOrder *order)
{
    uint32_t word = 0;
    TRY(read_instruction(stubs, site->address, &word));
    align(stubs, OP_TRAP);
    uint32_t start = here(stubs);
    bool is_certain = extents_hold(&stubs->survey->layout->plts, site->address);
    if (!is_certain)
        TRY(put_check(stubs, site, source_of(word)));
    uint32_t field = put_tag(stubs, order);
    TRY(add_write(stubs, site->address, site->is_call ? BL : B, is_certain ? here(stubs) : start));
    TRY(put_push(stubs, site->address));
    put_hook_call(stubs, order->entry_hook);
    TRY(put_pop(stubs, site->address));
    put_number(stubs, BR | source_of(word) << 5);
    return put_recipe(stubs, order, field);
}

Error *stubs_add_import(Stubs *stubs, uint32_t import, const StubOrder *order)
{
    VECTOR_EACH (site, &stubs->survey->import_sites)
        if (site->import == import)
            TRY(add_site(stubs, site, order));
    return NULL;
}

static Error *put_moved(Stubs *stubs, uint32_t word, uint64_t address)
{
    uint64_t next = address + INSTRUCTION_SIZE, target = branch_target(word, address);
    unsigned width = conditional_width(word);
    TRY(note_place(stubs, address));
    if (forms_address(word))
        return put_address(stubs, destination_of(word), formed_address(word, address));
    // The callee must see the original return address, which unwind tables know.
    if (is_call(word))
        TRY(put_address(stubs, LINK, next));
    if (width) {
        put_number(stubs, (word & ~(((1u << width) - 1) << 5)) | 2 << 5); // over the next one
        TRY(put_jump_to_module(stubs, next));
    }
    if (target)
        return put_jump_to_module(stubs, target);
    put_number(stubs, is_call(word) ? BR | source_of(word) << 5 : word);
    return NULL;
}

Error *stubs_add_function(Stubs *stubs, uint64_t start, const Displaced *displaced,
                          const StubOrder *order, uint32_t *body)
{
    uint32_t word = 0;
    TRY(read_instruction(stubs, start, &word));
    align(stubs, OP_TRAP);
    uint32_t field = put_tag(stubs, order);
    TRY(add_write(stubs, start, B, here(stubs)));
    if (order->has_entry_hook) {
        TRY(put_push(stubs, start));
        put_hook_call(stubs, order->entry_hook);
        TRY(put_pop(stubs, start));
    }
    if (order->has_allocator_hook) {
        TRY(put_push(stubs, start));
        put_hook_call(stubs, order->allocator_hook);
        TRY(put_pop(stubs, start));
        put_number(stubs, RET); // the hook finds the body just after it
    }
    *body = here(stubs);
    TRY(put_moved(stubs, word, start));
    if (displaced->goes_on && !conditional_width(word))
        TRY(put_jump_to_module(stubs, displaced->end));
    return put_recipe(stubs, order, field);
}

Error *stubs_divert(Stubs *stubs, const Transfer *transfer, uint32_t offset)
{
    uint32_t word = 0;
    TRY(read_instruction(stubs, transfer->address, &word));
    return add_write(stubs, transfer->address, is_call(word) ? BL : B, offset);
}

Error *stubs_end_code(Stubs *stubs, const Extents *moved)
{
    align(stubs, OP_TRAP);
    return NULL;
}
