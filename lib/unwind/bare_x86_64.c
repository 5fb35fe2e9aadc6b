#include "unwind/bare_internal.h"

#include "base/cursor.h"

enum {
    WORD = 8,
    DIRECT_CALL_SIZE = 5,
    LONGEST_CALL = 7,
    LONGEST_PROLOGUE = 32,
    SLOTS_SEARCHED = 64,
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_FP "\x55"
#define RETURN "\xc3"
#define RETURN_AND_POP "\xc2"
#define SYSCALL "\x0f\x05"

#define STARTS_WITH(code, literal) \
    ((code).size >= sizeof(literal) - 1 && memcmp((code).data, literal, sizeof(literal) - 1) == 0)

static Bytes skip(Bytes code, size_t size)
{
    return size < code.size ? (Bytes){code.data + size, code.size - size} : (Bytes){0};
}

// mov %rsp, %rbp
static bool sets_frame_pointer(Bytes code)
{
    return STARTS_WITH(code, "\x48\x89\xe5") || STARTS_WITH(code, "\x48\x8b\xec");
}

Error *bare_survey(Object *object, uint64_t address, BareCode *result)
{
    enum { SETUP_SIZE = 3 };
    TRY(bare_find_floor(object, address, result));
    Bytes code = object_code(object, address - result->to_floor);
    for (size_t end = SMALLER(result->to_floor, code.size); end > SETUP_SIZE; end--) {
        // A compiler may schedule other instructions between the push and the move.
        size_t at = end - SETUP_SIZE, reach = SMALLER(at, LONGEST_PROLOGUE);
        if (sets_frame_pointer(skip(code, at)) && memchr(code.data + at - reach, *PUSH_FP, reach)) {
            result->has_frame_setup = true;
            result->to_frame_setup = result->to_floor - (uint32_t)end;
            break;
        }
    }
    return NULL;
}

static size_t indirect_call_size(Bytes code)
{
    if (code.size < 3 || code.data[0] != 0xff || (code.data[1] >> 3 & 7) != 2)
        return 0;
    unsigned mode = code.data[1] >> 6, base = code.data[1] & 7;
    bool has_index = mode != 3 && base == 4;
    bool is_absolute = mode == 0 && (has_index ? code.data[2] & 7 : base) == 5;
    return 2 + has_index + (mode == 2 || is_absolute ? 4 : mode == 1);
}

bool bare_follows_call(const SpaceProcess *process, uint64_t address, uint64_t *callee)
{
    *callee = 0;
    const Mapping *mapping = space_find_mapping(process, address - 1);
    if (!mapping || !mapping->image->object)
        return mapping != NULL;
    Cursor call = cursor_over(mapping_code(mapping, address - DIRECT_CALL_SIZE));
    if (cursor_u8(&call) == 0xe8) {
        *callee = address + (uint64_t)(int32_t)cursor_u32(&call);
        return true;
    }
    for (size_t size = 2; size <= LONGEST_CALL; size++)
        if (indirect_call_size(mapping_code(mapping, address - size)) == size)
            return true;
    return false;
}

// A signal handler returns here, with no call.
static bool is_signal_return(Bytes code)
{
    return STARTS_WITH(code, "\x48\xc7\xc0\x0f\0\0\0" SYSCALL) ||
           STARTS_WITH(code, "\xb8\x0f\0\0\0" SYSCALL);
}

bool bare_returns_from_signal(const SpaceProcess *process, uint64_t address)
{
    const Mapping *mapping = space_find_mapping(process, address);
    return mapping && is_signal_return(mapping_code(mapping, address));
}

static StepResult step_signal_frame(const StackCopy *stack, Registers *registers)
{
    enum { CONTEXT_OFFSET = 40 }; // of uc_mcontext in ucontext_t
    static const uint8_t order[] = {
        REGISTER_R8,  REGISTER_R9,  REGISTER_R10, REGISTER_R11, REGISTER_R12, REGISTER_R13,
        REGISTER_R14, REGISTER_R15, REGISTER_DI,  REGISTER_SI,  REGISTER_FP,  REGISTER_BX,
        REGISTER_DX,  REGISTER_AX,  REGISTER_CX,  REGISTER_SP,  REGISTER_PC};
    uint64_t context = registers->values[REGISTER_SP] + CONTEXT_OFFSET;
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (!stack_read(stack, context + i * WORD, &registers->values[order[i]]))
            return STEP_BEYOND_COPY;
    registers->known = EVERY_REGISTER;
    return STEP_INTERRUPTED;
}

static const SimpleRule at_entry = {
    .cfa_register = REGISTER_SP, .cfa_offset = WORD, .return_offset = -WORD};

static void note_saved(SimpleRule *rule, unsigned reg, int32_t offset)
{
    if (PRESERVED_REGISTERS >> reg & 1)
        rule->saved_offsets[saved_index(reg)] = (int16_t)offset;
}

// Follows the pushes and the one subtraction with which a function starts, as far as they have run.
static SimpleRule read_prologue(Bytes code, size_t size_run)
{
    static const uint8_t by_encoding[] = {REGISTER_AX, REGISTER_CX, REGISTER_DX, REGISTER_BX,
                                          REGISTER_SP, REGISTER_FP, REGISTER_SI, REGISTER_DI};
    SimpleRule rule = at_entry;
    code.size = SMALLER(code.size, SMALLER(size_run, LONGEST_PROLOGUE));
    if (STARTS_WITH(code, ENDBR64))
        code = skip(code, strlen(ENDBR64));
    for (;;) {
        size_t extended = STARTS_WITH(code, "\x41");
        if (code.size <= extended || (code.data[extended] & 0xf8) != 0x50)
            break;
        unsigned number = code.data[extended] & 7;
        rule.cfa_offset += WORD;
        note_saved(&rule, extended ? REGISTER_R8 + number : by_encoding[number], -rule.cfa_offset);
        code = skip(code, extended + 1);
    }
    Cursor operand = cursor_over(skip(code, 3));
    if (STARTS_WITH(code, "\x48\x83\xec"))
        rule.cfa_offset += cursor_u8(&operand) & INT8_MAX;
    else if (STARTS_WITH(code, "\x48\x81\xec"))
        rule.cfa_offset += (int32_t)(cursor_u32(&operand) & 0xffffff);
    return rule;
}

// In stripped code, a direct call on the stack may show a function that starts in (floor, address].
static uint64_t find_start_on_stack(const BareFrame *frame, uint64_t floor, uint64_t address,
                                    const StackCopy *stack, uint64_t sp)
{
    uint64_t start = 0, word, callee;
    for (size_t i = 0; i < SLOTS_SEARCHED && stack_read(stack, sp + i * WORD, &word); i++)
        if (bare_follows_call(frame->process, word, &callee) && callee >= floor &&
            callee <= address)
            start = LARGER(start, callee);
    return start;
}

// Generated code is taken to keep a frame pointer, but for the ends of each function. Those show in
// the live process's code.
static StepResult step_generated(const BareFrame *frame, const StackCopy *stack,
                                 Registers *registers)
{
    uint8_t bytes[4];
    Bytes code = {bytes, 0};
    if (frame->is_exact)
        code.size = proc_read_memory(frame->process->pid, registers->values[REGISTER_PC], bytes,
                                     sizeof bytes);
    SimpleRule rule = at_entry;
    rule.cfa_offset += sets_frame_pointer(code) ? WORD : 0;
    bool is_at_an_end = sets_frame_pointer(code) || STARTS_WITH(code, PUSH_FP) ||
                        STARTS_WITH(code, RETURN) || STARTS_WITH(code, RETURN_AND_POP);
    return is_at_an_end ? bare_try_rule(frame, &rule, stack, registers)
                        : bare_step_frame_pointer(frame, stack, registers);
}

// A function may set up its frame on some paths only, and takes it down before a tail call. Then
// the top of the stack is its return address, and the frame pointer is still its caller's.
static bool is_outside_frame(const BareFrame *frame, uint64_t start, const StackCopy *stack,
                             const Registers *registers)
{
    uint64_t top, callee, framed_return, framed_function;
    if (!frame->is_exact || !stack_read(stack, registers->values[REGISTER_SP], &top) ||
        !bare_follows_call(frame->process, top, &callee))
        return false;
    if (callee == start)
        return true;
    // The call was indirect: is it in the function that the frame pointer belongs to?
    return !callee && stack_read(stack, registers->values[REGISTER_FP] + WORD, &framed_return) &&
           bare_follows_call(frame->process, framed_return, &framed_function) &&
           framed_function != start && top - framed_function < LONGEST_FUNCTION &&
           (top < start || framed_function > start);
}

// libc's clone ends its table before the system call, because two threads come out of it.
static bool is_after_clone(const Mapping *mapping, uint64_t pc)
{
    enum { LONGEST_WAY_OUT = 9 }; // syscall; test; jl; jz; ret
    for (size_t back = 0; back <= LONGEST_WAY_OUT; back++)
        if (STARTS_WITH(mapping_code(mapping, pc - back), SYSCALL "\x48\x85\xc0\x7c"))
            return true;
    return false;
}

StepResult bare_step(const BareFrame *frame, const StackCopy *stack, Registers *registers)
{
    const Mapping *mapping = frame->mapping;
    uint64_t pc = registers->values[REGISTER_PC], address = pc - !frame->is_exact;
    Bytes code = mapping_code(mapping, pc);
    if (!mapping_code(mapping, address).size)
        return step_generated(frame, stack, registers);
    if (is_signal_return(code))
        return step_signal_frame(stack, registers);
    if (frame->is_exact && (STARTS_WITH(code, RETURN) || STARTS_WITH(code, RETURN_AND_POP)))
        return bare_try_rule(frame, &at_entry, stack, registers);
    if (frame->is_exact && is_after_clone(mapping, pc))
        return registers->values[REGISTER_AX] ? bare_try_rule(frame, &at_entry, stack, registers)
                                              : STEP_OUTERMOST;

    uint64_t floor = address - frame->code.to_floor, start = floor;
    uint64_t setup = frame->code.has_frame_setup ? address - frame->code.to_frame_setup : 0;
    if (!frame->code.floor_is_start)
        start = find_start_on_stack(frame, LARGER(floor, setup), address, stack,
                                    registers->values[REGISTER_SP]);
    if (bare_is_entry_code(frame, LARGER(floor, start), address))
        return STEP_OUTERMOST;
    if (setup > start && frame->code.floor_is_start &&
        is_outside_frame(frame, start, stack, registers))
        return bare_try_rule(frame, &at_entry, stack, registers);
    if (setup > start)
        return bare_step_frame_pointer(frame, stack, registers);
    if (!start)
        return STEP_FAILED;
    SimpleRule rule = read_prologue(mapping_code(mapping, start), pc - start);
    return bare_try_rule(frame, &rule, stack, registers);
}
