#include "unwind/walk.h"

#include "base/cursor.h"
#include "unwind/beyond.h"
#include "unwind/lost_frame.h"

enum { LIVE_STACK_SIZE = 64 << 10, HALF_A_COPY = 32 << 10 };
enum { FIRST_READ = 8 << 10, LARGEST_STACK = 1 << 30, MOST_LIVE_FRAMES = 1 << 22 };

typedef struct {
    Unwinder *unwinder;
    const SpaceProcess *process;
    const SampledStack *sample;
    StackCopy stack;
    Registers registers;
    Mapping *mapping;   // of the last frame
    Rule rule;          // likewise
    size_t sure_frames; // if not 0, those beyond count only if they lead to the root
    size_t vague_frame; // if not 0, the index of one whose function is known, but not its place
} Walk;

void unwinder_free(Unwinder *unwinder)
{
    rules_free(&unwinder->rules);
    vector_free(&unwinder->live_stack);
    vector_free(&unwinder->stopped_stack);
    vector_free(&unwinder->frames);
}

// Leaves walk->mapping NULL, and adds no frame but a leaf, if the address is in no code.
static Error *add_frame(Walk *walk, uint64_t address)
{
    Unwinder *unwinder = walk->unwinder;
    Mapping *mapping = walk->mapping;
    if (!mapping || address < mapping->start || address >= mapping->end)
        mapping = walk->mapping = space_find_mapping(walk->process, address);
    if (mapping || !unwinder->frames.count)
        TRY(vector_push(&unwinder->frames, (UnwoundFrame){mapping, address}));
    if (!mapping)
        return NULL;
    const Rule *rule;
    TRY(rules_find(&unwinder->rules, mapping->image, mapping_offset(mapping, address), &rule));
    walk->rule = *rule;
    return NULL;
}

static Bytes chain_from_here(const Walk *walk)
{
    return register_is_known(&walk->registers, REGISTER_FP)
               ? beyond_chain_from(walk->sample, walk->registers.values[REGISTER_FP])
               : (Bytes){0};
}

static bool has_frame_pointer(const Walk *walk)
{
    return beyond_has_frame_pointer(&walk->rule, *vector_last(&walk->unwinder->frames));
}

// Finishes the walk with the kernel's chain of frame pointers, as far as that can be trusted.
static Error *follow_chain(Walk *walk)
{
    Unwinder *unwinder = walk->unwinder;
    Cursor chain = cursor_over(chain_from_here(walk));
    // Without a frame of its own, the frame pointer is the caller's, and the chain passes that by.
    bool skips_caller = walk->rule.hint >= HINT_SWITCHES_STACK && !beyond_is_framed(&walk->rule);
    if (skips_caller && cursor_left(&chain))
        TRY(vector_push(&unwinder->frames, (UnwoundFrame){0}));
    while (cursor_left(&chain) && (skips_caller || has_frame_pointer(walk))) {
        skips_caller = false;
        uint64_t address = cursor_u64(&chain);
        detours_find(walk->process->detours, &address);
        TRY(add_frame(walk, address - 1));
        if (!walk->mapping)
            break;
        if (walk->rule.kind == RULE_OUTERMOST)
            unwinder->end = WALK_WHOLE;
    }
    return NULL;
}

// For Go's functions that move between a goroutine's stack and the thread's.
static Error *step_across(Walk *walk, StepResult *result)
{
    Unwinder *unwinder = walk->unwinder;
    bool is_framed = beyond_is_framed(&walk->rule);
    *result =
        is_framed ? beyond_step_frame_pointer(&walk->stack, &walk->registers) : STEP_BEYOND_COPY;
    // The kernel's chain is exact, while the live stack is only likely to be the same.
    if (*result == STEP_CALLER || walk->rule.hint != HINT_CALLS_C || unwinder->frames.count < 2 ||
        (is_framed && chain_from_here(walk).size))
        return NULL;
    unwinder->wanted_live_stack = true;
    TRY(vector_reserve(&unwinder->live_stack, LIVE_STACK_SIZE));
    bool may_read = walk->sample->is_fresh && walk->stack.bytes != unwinder->live_stack.items;
    bool has_rejoined;
    TRY(beyond_rejoin_goroutine(walk->process, &walk->rule, vector_last(&unwinder->frames)[-1],
                                (Bytes){unwinder->live_stack.items, may_read ? LIVE_STACK_SIZE : 0},
                                &walk->stack, &walk->registers, &has_rejoined));
    if (has_rejoined)
        *result = step_simple(&walk->rule.simple, &walk->stack, &walk->registers);
    return NULL;
}

static void doubt_the_rest(Walk *walk)
{
    if (!walk->sure_frames)
        walk->sure_frames = walk->unwinder->frames.count;
}

static LostFrame last_frame(const Walk *walk)
{
    return (LostFrame){walk->process, walk->mapping, &walk->rule.simple,
                       vector_last(&walk->unwinder->frames)->address};
}

static Error *find_frame_pointer(Walk *walk, StepResult *result)
{
    LostFrame frame = last_frame(walk);
    bool is_searched = false;
    TRY(lost_frame_find(&frame, &walk->stack, &walk->registers, result, &is_searched));
    if (is_searched)
        doubt_the_rest(walk);
    return NULL;
}

// Inlined, so that even an unoptimized build drops it where there is no link register.
INLINED Error *step_without_link(Walk *walk, StepResult *result)
{
    LostFrame frame = last_frame(walk);
    LostLink found;
    TRY(lost_link_find(&frame, &walk->stack, &walk->registers, &found));
    *result = found == LINK_NOT_FOUND ? STEP_FAILED : STEP_CALLER;
    doubt_the_rest(walk);
    if (found == LINK_IN_CALLER)
        walk->vague_frame = walk->unwinder->frames.count;
    return found == LINK_PASSED ? vector_push(&walk->unwinder->frames, (UnwoundFrame){0}) : NULL;
}

// Where a frame record may lie anywhere in its frame, a step through it gives only a lower bound
// for the stack pointer. If the caller has a record too, its rule tells the rest.
static void find_stack_pointer(Walk *walk)
{
    const SimpleRule *rule = &walk->rule.simple;
    uint64_t sp = walk->registers.values[REGISTER_SP];
    if (!has_frame_pointer(walk) || !register_is_known(&walk->registers, REGISTER_FP))
        doubt_the_rest(walk);
    else if (rule->cfa_register == REGISTER_SP)
        sp = walk->registers.values[REGISTER_FP] + sizeof sp -
             (uint64_t)(rule->return_offset + rule->cfa_offset);
    register_set(&walk->registers, REGISTER_SP, sp);
}

static Error *step(Walk *walk, bool is_exact, StepResult *result)
{
    const Rule *rule = &walk->rule;
    if (LINK_REGISTERS && is_exact && bare_is_new_thread(walk->mapping, &walk->registers)) {
        *result = STEP_OUTERMOST;
        return NULL;
    }
    if (rule->kind == RULE_SIMPLE && rule->hint >= HINT_SWITCHES_STACK)
        return step_across(walk, result);
    if (walk->sample->lacks_registers && rule->kind == RULE_SIMPLE &&
        rule->simple.cfa_register == REGISTER_FP &&
        !register_is_known(&walk->registers, REGISTER_FP)) {
        TRY(find_frame_pointer(walk, result));
        if (*result != STEP_CALLER)
            return NULL;
    }
    if (LINK_REGISTERS && walk->sample->lacks_registers && rule->kind == RULE_SIMPLE &&
        !rule->simple.return_offset && !register_is_known(&walk->registers, REGISTER_LINK))
        return step_without_link(walk, result);
    if (rule->kind == RULE_SIMPLE)
        *result = step_simple(&rule->simple, &walk->stack, &walk->registers);
    else if (rule->kind == RULE_GENERAL)
        *result = step_general(&walk->unwinder->rules.rows.items[rule->general], &walk->stack,
                               &walk->registers);
    else if (rule->kind == RULE_OUTERMOST)
        *result = STEP_OUTERMOST;
    else
        *result = bare_step(&(BareFrame){walk->process, walk->mapping, rule->bare, is_exact},
                            &walk->stack, &walk->registers);
    return NULL;
}

// Doubles what has been read of a stopped thread's stack, or starts anew if the walk has left that.
static Error *read_on(Walk *walk, bool *has_more)
{
    typeof(walk->unwinder->stopped_stack) *room = &walk->unwinder->stopped_stack;
    StackCopy *stack = &walk->stack;
    uint64_t sp = walk->registers.values[REGISTER_SP];
    if (stack->bytes != room->items || sp - stack->address > stack->size)
        *stack = (StackCopy){sp};
    size_t wanted = stack->size < LARGEST_STACK ? LARGER(stack->size, FIRST_READ) : 0;
    TRY(vector_reserve(room, stack->size + wanted));
    size_t size = proc_read_memory(walk->sample->stopped_tid, stack->address + stack->size,
                                   room->items + stack->size, wanted);
    *stack = (StackCopy){stack->address, stack->size + size, room->items};
    *has_more = size != 0;
    return NULL;
}

// The frame pointer leads to Go's other stack, as it does for the kernel's chain.
static Error *step_stopped_across(Walk *walk, StepResult *result)
{
    if (!register_is_known(&walk->registers, REGISTER_FP) || !walk->registers.values[REGISTER_FP])
        return NULL;
    if (!beyond_is_framed(&walk->rule))
        TRY(vector_push(&walk->unwinder->frames, (UnwoundFrame){0}));
    walk->registers.values[REGISTER_SP] = walk->registers.values[REGISTER_FP];
    bool has_more;
    walk->stack = (StackCopy){0};
    TRY(read_on(walk, &has_more));
    *result = beyond_step_frame_pointer(&walk->stack, &walk->registers);
    return NULL;
}

static Error *step_stopped(Walk *walk, bool is_exact, StepResult *result)
{
    enum { MARGIN = 1024 }; // steps without a rule look this far, and do not ask for more
    Registers before = walk->registers;
    bool has_more = true;
    if (before.values[REGISTER_SP] - walk->stack.address + MARGIN > walk->stack.size)
        TRY(read_on(walk, &has_more));
    for (;;) {
        TRY(step(walk, is_exact, result));
        if (*result != STEP_BEYOND_COPY)
            return NULL;
        walk->registers = before;
        if (walk->rule.hint >= HINT_SWITCHES_STACK)
            return step_stopped_across(walk, result);
        TRY(read_on(walk, &has_more));
        if (!has_more)
            return NULL;
    }
}

// A signal handler may run on a stack of its own, far from the one that it interrupted.
static bool has_left_stack(const Walk *walk)
{
    return walk->rule.hint >= HINT_SWITCHES_STACK ||
           walk->registers.values[REGISTER_SP] - walk->stack.address >
               walk->stack.size + LIVE_STACK_SIZE;
}

// Takes the registers out of the call tracer's code, to where they would be without it.
static void leave_detours(Walk *walk, bool *is_exact)
{
    uint64_t *pc = &walk->registers.values[REGISTER_PC], *sp = &walk->registers.values[REGISTER_SP];
    DetourKind kind;
    while ((kind = detours_find(walk->process->detours, pc)) == DETOUR_PASSES &&
           stack_read(&walk->stack, *sp, pc)) {
        *sp += STUB_FRAME_SIZE;
        *is_exact = false;
    }
    if (kind == DETOUR_TO || kind == DETOUR_RETURNS_TO)
        *is_exact = kind == DETOUR_TO;
}

// 0 where it takes more than a simple rule to tell.
static uint64_t frame_address(const Walk *walk)
{
    const SimpleRule *rule = &walk->rule.simple;
    return walk->rule.kind == RULE_SIMPLE && walk->rule.hint < HINT_SWITCHES_STACK &&
                   register_is_known(&walk->registers, rule->cfa_register)
               ? walk->registers.values[rule->cfa_register] + (uint64_t)rule->cfa_offset
               : 0;
}

static Error *walk_frames(Walk *walk)
{
    Unwinder *unwinder = walk->unwinder;
    const SpaceProcess *process = walk->process;
    const SampledStack *sample = walk->sample;
    unwinder->frames.count = 0;
    unwinder->end = WALK_NO_RULE;
    unwinder->wanted_live_stack = false;
    unwinder->midway = (FramePlace){0};
    // Twice what fits into the copy, should a walk go round in circles.
    size_t most_frames = LARGER(sample->copy.size, LIVE_STACK_SIZE) / 4;
    if (sample->stopped_tid) {
        most_frames = MOST_LIVE_FRAMES;
        TRY(read_on(walk, &(bool){0}));
    }
    StepResult result = sample->is_in_call ? STEP_CALLER : STEP_INTERRUPTED;
    while ((result == STEP_CALLER || result == STEP_INTERRUPTED) &&
           unwinder->frames.count < most_frames) {
        // A call that never returns may be its function's last instruction, so look inside it.
        bool is_exact = result == STEP_INTERRUPTED;
        if (process->detours)
            leave_detours(walk, &is_exact);
        uint64_t pc = walk->registers.values[REGISTER_PC];
        TRY(add_frame(walk, pc - !is_exact));
        if (!walk->mapping)
            return NULL;
        if (LINK_REGISTERS && walk->rule.kind != RULE_NONE &&
            !register_is_known(&walk->registers, REGISTER_SP))
            find_stack_pointer(walk);
        uint64_t frame = frame_address(walk);
        if (frame && frame == sample->stop_at) {
            unwinder->end = WALK_STOPPED;
            unwinder->rest = (SampledStack){walk->registers, .is_in_call = !is_exact};
            return NULL;
        }
        SavedOffset return_offset = walk->rule.simple.return_offset;
        if (frame && return_offset && unwinder->midway.address < sample->copy.address + HALF_A_COPY)
            unwinder->midway = (FramePlace){frame, frame + (uint64_t)return_offset};
        TRY((sample->stopped_tid ? step_stopped : step)(walk, is_exact, &result));
        // Nothing called a signal handler: it returns to the start of a function.
        if (result == STEP_INTERRUPTED)
            vector_last(&unwinder->frames)->address = pc;
        if (result == STEP_CALLER && !walk->registers.values[REGISTER_PC])
            result = STEP_OUTERMOST;
    }
    if (result == STEP_OUTERMOST)
        unwinder->end = WALK_WHOLE;
    if (result != STEP_BEYOND_COPY || sample->stopped_tid) // there, the rule leads to no memory
        return NULL;
    unwinder->end = has_left_stack(walk) ? WALK_OTHER_STACK : WALK_BEYOND_COPY;
    return follow_chain(walk);
}

Error *unwinder_walk(Unwinder *unwinder, const SpaceProcess *process, const SampledStack *sample)
{
    Walk walk = {unwinder, process, sample, sample->copy, sample->registers};
    TRY(walk_frames(&walk));
    if (walk.sure_frames && unwinder->end != WALK_WHOLE)
        unwinder->frames.count = walk.sure_frames;
    if (walk.vague_frame && walk.vague_frame < unwinder->frames.count) {
        UnwoundFrame *frame = &unwinder->frames.items[walk.vague_frame];
        TRY(lost_frame_move_to_start(frame->mapping, &frame->address));
    }
    return NULL;
}
