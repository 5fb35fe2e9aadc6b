// Instructions have one size here, so code without a table can simply be followed to its return.
// That needs no symbols, and is right at every instruction of a prologue or an epilogue.
#include "unwind/bare_internal.h"

#include <sys/syscall.h>

#include "unwind/emulation_aarch64.h"

enum { WORD = 8, MOST_STEPS = 2000, MOST_BRANCHES = 128, MOST_PENDING = 16 };

#define MOVE_TO_X8(number) (0xd2800008u | (number) << 5)

Error *bare_survey(Object *object, uint64_t address, BareCode *result)
{
    TRY(bare_find_floor(object, address, result));
    Bytes code = object_code(object, address - result->to_floor);
    code.size = SMALLER(code.size, result->to_floor);
    // The floor of a long function may be no instruction's start.
    size_t skipped = SMALLER(-(address - result->to_floor) % INSTRUCTION_SIZE, code.size);
    code = (Bytes){code.data + skipped, code.size - skipped};
    ptrdiff_t save = code_last_link_save(code);
    result->has_frame_setup = save >= 0;
    if (save >= 0)
        result->to_frame_setup =
            result->to_floor - (uint32_t)(skipped + code_prologue_start(code, (size_t)save));
    return NULL;
}

static uint32_t fetch(const Mapping *mapping, uint64_t address)
{
    return instruction_at(mapping_code(mapping, address), 0);
}

bool bare_follows_call(const SpaceProcess *process, uint64_t address, uint64_t *callee)
{
    *callee = 0;
    uint64_t call = address - INSTRUCTION_SIZE, target;
    const Mapping *mapping = call % INSTRUCTION_SIZE ? NULL : space_find_mapping(process, call);
    if (!mapping || !mapping->image->object)
        return mapping != NULL;
    if (instruction_flow(fetch(mapping, call), call, &target) != FLOW_CALL)
        return false;
    *callee = target;
    return true;
}

static bool makes_call(Bytes code, uint32_t number)
{
    return instruction_at(code, 0) == MOVE_TO_X8(number) &&
           instruction_at(code, INSTRUCTION_SIZE) == SVC;
}

bool bare_returns_from_signal(const SpaceProcess *process, uint64_t address)
{
    const Mapping *mapping = space_find_mapping(process, address);
    return mapping && makes_call(mapping_code(mapping, address), SYS_rt_sigreturn);
}

bool bare_is_new_thread(const Mapping *mapping, const Registers *registers)
{
    const uint64_t *values = registers->values;
    bool has_own_stack = values[REGISTER_X8] == SYS_clone3 ||
                         (values[REGISTER_X8] == SYS_clone && values[1] == values[REGISTER_SP]);
    if (!register_is_known(registers, REGISTER_X8) || !has_own_stack || values[REGISTER_X0])
        return false;
    uint64_t last = values[REGISTER_PC] - INSTRUCTION_SIZE;
    return fetch(mapping, last) == SVC || fetch(mapping, last - INSTRUCTION_SIZE) == SVC;
}

// The kernel keeps the registers in the order of their DWARF numbers.
static StepResult step_signal_frame(const StackCopy *stack, Registers *registers)
{
    enum { REGISTERS_OFFSET = 312 }; // past siginfo_t, and the head of ucontext_t
    uint64_t saved = registers->values[REGISTER_SP] + REGISTERS_OFFSET;
    if (!register_is_known(registers, REGISTER_SP))
        return STEP_FAILED;
    for (size_t reg = 0; reg < REGISTER_COUNT; reg++)
        if (!stack_read(stack, saved + reg * WORD, &registers->values[reg]))
            return STEP_BEYOND_COPY;
    registers->known = EVERY_REGISTER;
    return STEP_INTERRUPTED;
}

typedef struct {
    const BareFrame *frame;
    Emulation pending[MOST_PENDING];
    uint64_t branches[MOST_BRANCHES]; // each is followed once
    unsigned pending_count, branch_count, steps;
} Search;

static bool is_new_branch(Search *search, uint64_t address)
{
    for (unsigned i = 0; i < search->branch_count; i++)
        if (search->branches[i] == address)
            return false;
    if (search->branch_count == MOST_BRANCHES)
        return false;
    search->branches[search->branch_count++] = address;
    return true;
}

// The PLT and the linker's veneers jump by x16 or x17, and so do tail calls by a pointer. The
// PLT's first entry has pushed two words by then.
static bool leaves_by_stub(const Mapping *mapping, uint32_t jump, Registers *registers)
{
    const uint32_t by_x16 = 0xd61f0200, by_x17 = 0xd61f0220, push_x16_and_link = 0xa9bf7bf0;
    uint64_t fourth_before = registers->values[REGISTER_PC] - (uint64_t)4 * INSTRUCTION_SIZE;
    if (fetch(mapping, fourth_before) == push_x16_and_link)
        registers->values[REGISTER_SP] += (uint64_t)2 * WORD;
    return jump == by_x16 || jump == by_x17;
}

// Whether the path ends in a return. After a call that never returns, it runs on into some other
// function; but the link register is then unknown, and stays so.
static bool follow_path(Search *search, Emulation *path)
{
    const Mapping *mapping = search->frame->mapping;
    uint64_t *pc = &path->registers.values[REGISTER_PC], target;
    for (; search->steps < MOST_STEPS; search->steps++) {
        uint32_t instruction = fetch(mapping, *pc);
        Flow flow = instruction_flow(instruction, *pc, &target);
        if (flow == FLOW_JUMP && !target)
            return leaves_by_stub(mapping, instruction, &path->registers);
        if (flow == FLOW_RETURN || flow == FLOW_TRAP)
            return flow == FLOW_RETURN;
        if (flow != FLOW_ON && flow != FLOW_CALL && !is_new_branch(search, *pc))
            return false;
        if (flow == FLOW_MAY_JUMP && search->pending_count < MOST_PENDING) {
            search->pending[search->pending_count] = *path;
            search->pending[search->pending_count++].registers.values[REGISTER_PC] = target;
        }
        if (flow == FLOW_CALL)
            path->registers.known &= PRESERVED_REGISTERS | REGISTER_BIT(REGISTER_SP);
        if (flow == FLOW_ON)
            emulate(path, instruction);
        *pc = flow == FLOW_JUMP ? target : *pc + INSTRUCTION_SIZE;
    }
    return false;
}

static StepResult step_to_return(const BareFrame *frame, const StackCopy *stack,
                                 Registers *registers)
{
    static const SimpleRule at_return = {.cfa_register = REGISTER_SP};
    Search search; // large, and so not cleared
    search.frame = frame;
    search.branch_count = search.steps = 0;
    search.pending_count = 1;
    search.pending[0] = (Emulation){*registers, stack};
    StepResult result = STEP_FAILED;
    while (search.pending_count) {
        Emulation path = search.pending[--search.pending_count];
        if (!follow_path(&search, &path))
            continue;
        if (path.is_beyond_copy)
            result = STEP_BEYOND_COPY;
        if (path.registers.values[REGISTER_SP] >= registers->values[REGISTER_SP] &&
            bare_try_rule(frame, &at_return, stack, &path.registers) == STEP_CALLER) {
            *registers = path.registers;
            return STEP_CALLER;
        }
    }
    return result;
}

// After a call from generated code, the link register points into that code. So if it points into a
// file's, it is the return address; and if the frame record has another, that is the caller's.
static bool is_frameless_leaf(const BareFrame *frame, const StackCopy *stack,
                              const Registers *registers)
{
    uint64_t link = without_signature(registers->values[REGISTER_LINK]), saved;
    const Mapping *caller = space_find_mapping(frame->process, link);
    return frame->is_exact && register_is_known(registers, REGISTER_LINK) && caller &&
           caller->image->object &&
           stack_read(stack, registers->values[REGISTER_FP] + WORD, &saved) &&
           without_signature(saved) != link;
}

// Generated code is taken to keep a frame pointer, but for the ends of each function. Those show in
// the live process's code. Its record may lie anywhere in the frame, so the stack pointer is lost.
static StepResult step_generated(const BareFrame *frame, const StackCopy *stack,
                                 Registers *registers)
{
    uint32_t next = 0;
    if (frame->is_exact)
        proc_read_memory(frame->process->pid, registers->values[REGISTER_PC], &next, sizeof next);
    bool is_at_an_end = instruction_saves_link(next) || instruction_sets_frame_pointer(next) ||
                        instruction_flow(next, 0, &(uint64_t){0}) == FLOW_RETURN ||
                        is_frameless_leaf(frame, stack, registers);
    StepResult result =
        is_at_an_end
            ? bare_try_rule(frame, &(SimpleRule){.cfa_register = REGISTER_SP}, stack, registers)
            : bare_step_frame_pointer(frame, stack, registers);
    registers->known &= ~REGISTER_BIT(REGISTER_SP);
    return result;
}

// For a function that never returns.
static StepResult step_by_prologue(const BareFrame *frame, uint64_t address, const StackCopy *stack,
                                   Registers *registers)
{
    // Without symbols, the last prologue before a leaf is another function's.
    if (!frame->code.floor_is_start && (frame->is_exact || !frame->code.has_frame_setup))
        return STEP_FAILED;
    uint64_t start =
        address - (frame->code.has_frame_setup ? frame->code.to_frame_setup : frame->code.to_floor);
    Bytes code = mapping_code(frame->mapping, start);
    code.size = SMALLER(code.size, registers->values[REGISTER_PC] - start);
    Prologue prologue;
    return emulate_prologue(code, &prologue)
               ? bare_try_rule(frame, &prologue.rule, stack, registers)
               : STEP_FAILED;
}

StepResult bare_step(const BareFrame *frame, const StackCopy *stack, Registers *registers)
{
    const Mapping *mapping = frame->mapping;
    uint64_t pc = registers->values[REGISTER_PC], address = pc - !frame->is_exact;
    if (!mapping_code(mapping, address).size)
        return step_generated(frame, stack, registers);
    if (bare_returns_from_signal(frame->process, pc) ||
        (frame->is_exact && bare_returns_from_signal(frame->process, pc - INSTRUCTION_SIZE)))
        return step_signal_frame(stack, registers);
    // A thread's first function ends the thread.
    if (makes_call(mapping_code(mapping, pc), SYS_exit) ||
        bare_is_entry_code(frame, address - frame->code.to_floor, address))
        return STEP_OUTERMOST;
    StepResult result = step_to_return(frame, stack, registers);
    return result == STEP_FAILED ? step_by_prologue(frame, address, stack, registers) : result;
}
