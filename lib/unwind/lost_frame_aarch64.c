#include "unwind/lost_frame_internal.h"

#include "object/cfi.h"
#include "unwind/bare.h"
#include "unwind/emulation_aarch64.h"

enum { WORD = 8, LARGEST_CALLER = 4096 };

// The prologue may come after a test that returns early.
uint64_t lost_frame_least_size(const LostFrame *frame, uint64_t start)
{
    Bytes code = lost_frame_code(frame->mapping, (Extent){start, frame->address + 1});
    ptrdiff_t save = code_last_link_save(code);
    size_t first = save < 0 ? 0 : code_prologue_start(code, (size_t)save);
    Prologue prologue;
    return emulate_prologue((Bytes){code.data + first, code.size - first}, &prologue)
               ? prologue.below_frame_pointer
               : 0;
}

uint64_t lost_frame_skip_stub(const SpaceProcess *process, uint64_t address)
{
    const uint32_t landing_pad = 0xd503245f;
    const Mapping *mapping = space_find_mapping(process, address);
    Bytes code = mapping ? mapping_code(mapping, address) : (Bytes){0};
    size_t at = instruction_at(code, 0) == landing_pad ? INSTRUCTION_SIZE : 0;
    // adrp x16, PAGE; ldr x17, [x16, #OFFSET]
    uint32_t page = instruction_at(code, at), load = instruction_at(code, at + INSTRUCTION_SIZE);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return address;
    uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), sign = 1 << 20, target = 0;
    uint64_t slot = (((address + at) >> 12) + (pages ^ sign) - sign) << 12;
    proc_read_memory(process->pid, slot + (uint64_t)(load >> 10 & 0xfff) * WORD, &target, WORD);
    return without_signature(target);
}

bool lost_frame_jumps_to(const SpaceProcess *process, uint64_t callee, Bytes code, uint64_t start)
{
    uint64_t target;
    for (size_t at = 0; at < code.size; at += INSTRUCTION_SIZE)
        if (instruction_flow(instruction_at(code, at), callee + at, &target) == FLOW_JUMP &&
            target - callee >= code.size && lost_frame_skip_stub(process, target) == start)
            return true;
    return false;
}

bool lost_frame_may_grow(Bytes code)
{
    for (size_t at = 0; at < code.size; at += INSTRUCTION_SIZE) {
        uint32_t instruction = instruction_at(code, at), source = instruction >> 5 & 31;
        bool is_move = (instruction & 0xbf80001f) == 0x9100001f && source < REGISTER_FP;
        if (is_move || (instruction & 0xffe0001f) == 0xcb20001f ||
            (instruction & 0xff80001f) == 0x9200001f)
            return true;
    }
    return false;
}

// What is known while looking for the caller of a function that has not saved its return address.
typedef struct {
    const SpaceProcess *process;
    uint64_t start; // of that function
    uint64_t sp;    // of its caller
} Orphan;

// Where the function that made the call at `address` keeps its return address; 0 if unknown.
static Error *find_return_slot(const Orphan *orphan, const Mapping *mapping, Extent function,
                               uint64_t address, uint64_t *slot)
{
    Object *object = mapping->image->object;
    uint64_t linked;
    CfiRow row;
    SimpleRule rule;
    bool found = false;
    *slot = 0;
    if (object_address_of(object, mapping_offset(mapping, address), &linked))
        TRY(object_cfi_row(object, linked, &row, &found));
    if (!found || rule_reduce(&row, &rule) != RULE_SIMPLE || !rule.return_offset)
        return NULL;
    *slot = orphan->sp + (uint64_t)(rule.cfa_offset + rule.return_offset);
    if (rule.cfa_register == REGISTER_FP)
        *slot += lost_frame_least_size(&(LostFrame){orphan->process, mapping, &rule, address},
                                       function.start);
    return NULL;
}

// Counts the calls of the orphan in the function at `entry`, which must keep its own return address
// in `slot`. *return_address is that of the last.
static Error *count_calls(const Orphan *orphan, uint64_t entry, uint64_t slot,
                          uint64_t *return_address, size_t *count)
{
    const Mapping *mapping = space_find_mapping(orphan->process, entry);
    Extent function;
    TRY(lost_frame_function(mapping, entry, &function));
    *count = 0;
    Bytes code = function.end ? lost_frame_code(mapping, function) : (Bytes){0};
    for (size_t at = 0; at < code.size; at += INSTRUCTION_SIZE) {
        uint64_t call = function.start + at, target, its_slot = 0;
        CallKind kind = CALL_NONE;
        if (instruction_flow(instruction_at(code, at), call, &target) == FLOW_CALL && target)
            TRY(lost_frame_judge(orphan->process, call + INSTRUCTION_SIZE, orphan->start, &kind));
        if (kind == CALL_LEADS_THERE)
            TRY(find_return_slot(orphan, mapping, function, call, &its_slot));
        if (its_slot == slot) {
            *return_address = call + INSTRUCTION_SIZE;
            ++*count;
        }
    }
    return NULL;
}

// The caller's own return address is on the stack, after a call that names the caller. If that
// function calls this one, and keeps its return address just there, it is the one.
Error *lost_link_find(const LostFrame *frame, const StackCopy *stack, Registers *registers,
                      LostLink *found)
{
    Extent function;
    *found = LINK_NOT_FOUND;
    TRY(lost_frame_function(frame->mapping, frame->address, &function));
    Registers caller = *registers;
    register_set(&caller, REGISTER_LINK, 0);
    if (!function.end || step_simple(frame->rule, stack, &caller) != STEP_CALLER)
        return NULL;
    Orphan orphan = {frame->process, function.start, caller.values[REGISTER_SP]};
    uint64_t word, callee, record;
    for (uint64_t at = orphan.sp; at - orphan.sp < LARGEST_CALLER && stack_read(stack, at, &word);
         at += WORD) {
        size_t count = 0;
        word = without_signature(word);
        if (frame->process->detours)
            detours_find(frame->process->detours, &word);
        if (!bare_follows_call(frame->process, word, &callee))
            continue;
        if (callee)
            TRY(count_calls(&orphan, lost_frame_skip_stub(frame->process, callee), at,
                            &caller.values[REGISTER_PC], &count));
        if (count) {
            *found = count == 1 ? LINK_FOUND : LINK_IN_CALLER;
        } else if (at == orphan.sp + WORD && stack_read(stack, orphan.sp, &record) && record > at) {
            // gcc puts a frame's record at its very bottom, where nothing stale can lie.
            *found = LINK_PASSED;
            caller = (Registers){0};
            register_set(&caller, REGISTER_PC, word);
            register_set(&caller, REGISTER_FP, record);
            caller.values[REGISTER_SP] = at + WORD;
        }
        if (*found != LINK_NOT_FOUND) {
            *registers = caller;
            break;
        }
    }
    return NULL;
}
