#include "runtime/dynamic_patches.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/dynamic_backtrace.h"
#include "runtime/dynamic_builtin.h"
#include "runtime/dynamic_calls.h"
#include "runtime/dynamic_hooks.h"
#include "runtime/loaded.h"
#include "runtime/shapes.h"

enum { MOST_MODULES = 4096, LARGEST_PLAN = 1 << 30 };

typedef struct {
    uint64_t code; // 0 for a free entry
    void *stubs;
    size_t stub_size;
    bool is_present;
} Module;

// Only glibc's. musl's loader calls its debugger with a lock held that dl_iterate_phdr takes too.
extern struct r_debug loader_state __asm__("_r_debug") IF_PRESENT;

// Only changed under the loader's lock, or before there is a second thread.
static Module modules[MOST_MODULES];
static int preparation_failure;

// False if the recorder has stalled.
static bool tell_recorder(Message *message, EventKind kind, ModuleEvent event)
{
    *(ModuleEvent *)message->next = event;
    message_add(message, (Event){kind, .size = sizeof event, .ticks = message_ticks(message)});
    return channel_await_recorder(message);
}

// NULL if there is nothing to do, and then perhaps with a failure in the event.
static PlanHead *fetch_plan(Message *message, ModuleEvent *event)
{
    const uint8_t *mailbox = message->channel->ring->mailbox;
    if (!tell_recorder(message, EVENT_ASK_PLAN, *event)) {
        event->failure = ETIMEDOUT;
        return NULL;
    }
    PlanHead head = *(const PlanHead *)mailbox;
    if ((!head.write_count && !head.jemalloc_control) || head.write_count > LARGEST_PLAN ||
        plan_size(&head) > LARGEST_PLAN)
        return NULL;
    uint64_t size = plan_size(&head);
    uint8_t *plan = system_allocate(size);
    event->failure = plan ? 0 : ENOMEM;
    while (!event->failure) {
        uint64_t left = size - event->offset;
        memcpy(plan + event->offset, mailbox, left < RING_MAILBOX_SIZE ? left : RING_MAILBOX_SIZE);
        if (left <= RING_MAILBOX_SIZE)
            return memcpy(plan, &head, sizeof head);
        event->offset += RING_MAILBOX_SIZE;
        event->failure = tell_recorder(message, EVENT_ASK_PLAN, *event) ? 0 : ETIMEDOUT;
    }
    if (plan)
        system_call(SYS_munmap, plan, size);
    return NULL;
}

static void *map_at(uint64_t address, size_t size)
{
    void *area = system_mapping(system_call(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (area && (uint64_t)area != address)
        system_call(SYS_munmap, area, size);
    return (uint64_t)area == address ? area : NULL;
}

static uint64_t end_of_code(const LoadedObject *object)
{
    uint64_t end = 0;
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_LOAD && (object->segments[i].p_flags & PF_X))
            end = object->base + object->segments[i].p_vaddr + object->segments[i].p_memsz;
    return end;
}

// Below the object if possible, since a program's heap grows from its end.
static void *map_near(const LoadedObject *object, size_t size)
{
    enum { STEP = 1 << 20 };
    uint64_t low, high, code_end = end_of_code(object);
    loaded_bounds(object, &low, &high);
    void *area = NULL;
    for (uint64_t at = (low - size) & -(uint64_t)STEP;
         !area && at && at < low && high - at < STUB_REACH && code_end - at < STUB_JUMP_REACH;
         at -= STEP)
        area = map_at(at, size);
    for (uint64_t at = (low + STUB_JUMP_REACH - STEP - size) & -(uint64_t)STEP; !area && at > high;
         at -= STEP)
        area = map_at(at, size);
    return area;
}

static long protect_code(const LoadedObject *object, int more)
{
    uint64_t page_size = getauxval(AT_PAGESZ);
    long failure = 0;
    for (const Elf64_Phdr *at = object->segments;
         !failure && at < object->segments + object->segment_count; at++) {
        uint64_t start = object->base + at->p_vaddr, lead = start % page_size;
        if (at->p_type == PT_LOAD && (at->p_flags & PF_X) && !(at->p_flags & PF_W))
            failure = system_call(SYS_mprotect, start - lead, at->p_memsz + lead,
                                  PROT_READ | PROT_EXEC | more);
    }
    return failure;
}

static void fill_stubs(uint8_t *stubs, const PlanHead *plan, uint64_t shift)
{
    memcpy(stubs, plan + 1, plan->stub_size);
    void (*hooks[HOOK_KINDS])(void) = {hook_enter, hook_enter_full, hook_enter_shallow,
                                       hook_enter_scoped, hook_count};
    builtin_list_hooks(hooks);
    memcpy(stubs, hooks, sizeof hooks);
    const uint32_t *distances = (const uint32_t *)((const uint8_t *)(plan + 1) + plan->stub_size);
    for (uint32_t i = 0; i < plan->distance_count; i++)
        if (distances[i] <= plan->stub_size - sizeof(uint32_t))
            shift_distance(stubs + distances[i], -shift);
    code_publish(stubs, plan->stub_size);
}

static void write_code(const LoadedObject *object, const PlanHead *plan, uint64_t shift)
{
    const PlanWrite *end = (const PlanWrite *)((const uint8_t *)plan + plan_size(plan));
    for (const PlanWrite *at = end - plan->write_count; at < end; at++) {
        PlanWrite write = *at;
        // Not memcpy, which may be the very function that is half written.
        volatile uint8_t *code = as_pointer(object->base + write.address);
        if (write.size < sizeof(uint32_t) || write.size > sizeof write.bytes ||
            !loaded_holds(object, (const void *)code))
            continue;
        shift_distance(write.bytes + write.size - sizeof(uint32_t),
                       write.leads_to_stubs ? shift : 0);
        for (size_t i = 0; i < write.size; i++)
            code[i] = write.bytes[i];
        code_publish((void *)code, write.size);
    }
}

// Returns 0, or an errno value.
static int apply(const LoadedObject *object, const PlanHead *plan, Module *module)
{
    if (!plan->write_count)
        return 0;
    if (preparation_failure)
        return preparation_failure;
    module->stub_size = plan->stub_size;
    if (!(module->stubs = map_near(object, plan->stub_size)))
        return ENOMEM;
    uint64_t shift = (uint64_t)module->stubs - object->base;
    fill_stubs(module->stubs, plan, shift);
    long failure = system_call(SYS_mprotect, module->stubs, plan->stub_size, PROT_READ | PROT_EXEC);
    if (!failure && !(failure = protect_code(object, PROT_WRITE)))
        write_code(object, plan, shift);
    protect_code(object, 0);
    return (int)-failure;
}

static void note_missed_module(void)
{
    Session *session = process_current_session();
    if (session)
        session->misses_modules = true;
}

static void patch(const LoadedObject *object, Module *module)
{
    Session *session = process_current_session();
    Message message;
    if (!session || !channel_open(session, &message)) {
        note_missed_module();
        return;
    }
    ModuleEvent event = {.code = module->code, .base = object->base};
    PlanHead *plan = fetch_plan(&message, &event);
    uint64_t jemalloc_control = plan ? plan->jemalloc_control : 0;
    if (plan && plan->has_allocator)
        loaded_bounds(object, &unseen_mapper.start, &unseen_mapper.end);
    if (plan) {
        event.failure = (uint64_t)apply(object, plan, module);
        event.stubs = (uint64_t)module->stubs;
        system_call(SYS_munmap, plan, plan_size(plan));
    }
    channel_close(&message);
    if (jemalloc_control && !builtin_hook_jemalloc(as_pointer(object->base + jemalloc_control)))
        event.failure = ENOTSUP;
    if ((!plan && !event.failure) || !channel_open(session, &message))
        return;
    *(ModuleEvent *)message.next = event;
    message_add(&message,
                (Event){EVENT_PATCHED, .size = sizeof event, .ticks = message_ticks(&message)});
    channel_close(&message);
}

static uint64_t first_code(const LoadedObject *object)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_LOAD && (object->segments[i].p_flags & PF_X))
            return object->base + object->segments[i].p_vaddr;
    return 0;
}

static void *loader_code(void)
{
    // In musl, the loader and libc are one file.
    return &loader_state ? as_pointer(loader_state.r_brk) : (void *)dl_iterate_phdr;
}

// The loader runs before the runtime can, and the vDSO cannot be written.
static bool is_off_limits(const LoadedObject *object)
{
    return loaded_holds(object, (const void *)patch) || loaded_holds(object, loader_code()) ||
           loaded_holds(object, as_pointer(getauxval(AT_SYSINFO_EHDR)));
}

static bool see_object(const LoadedObject *object, void *wants_libraries)
{
    uint64_t code = first_code(object);
    if (!code || is_off_limits(object))
        return true;
    Module *module = NULL;
    for (Module *at = modules + MOST_MODULES; at-- > modules;) {
        if (!at->code || at->code == code)
            module = at;
        if (at->code == code)
            break;
    }
    if (!module) {
        note_missed_module();
        return true;
    }
    module->is_present = true;
    if (!module->code) {
        module->code = code;
        patch(object, module);
    }
    return wants_libraries != NULL;
}

// The loader calls this where a debugger would stop: after mapping or unmapping objects, and before
// any constructor of theirs.
static void see_loaded_objects(void)
{
    if (&loader_state && loader_state.r_state != RT_CONSISTENT)
        return;
    int saved = errno;
    loaded_visit(see_object, modules);
    for (Module *module = modules; module < modules + MOST_MODULES; module++) {
        if (!module->code || module->is_present) {
            module->is_present = false;
            continue;
        }
        if (module->stubs)
            system_call(SYS_munmap, module->stubs, module->stub_size);
        *module = (Module){0};
    }
    errno = saved;
}

void patches_begin(void)
{
    Session *session = process_current_session();
    if (!session || session->patches == PATCHES_NONE)
        return;
    if (session->patches >= PATCHES_CALLS) {
        preparation_failure = calls_prepare(session);
        if (!preparation_failure) {
            calls_measure_cost(session);
            backtrace_take_over_unwinder();
            backtrace_take_over_loader();
        }
    }
    if (session->patches != PATCHES_LIBRARIES) {
        loaded_visit(see_object, NULL);
        return;
    }
    if (!&loader_state || !divert_empty_function(loader_code(), see_loaded_objects))
        session->misses_later_libraries = true;
    see_loaded_objects();
}
