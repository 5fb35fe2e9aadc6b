#include "capture/perf_attributes.h"

#include "capture/perf_registers.h"

enum { READ_LOST = 1 << 4 }; // PERF_FORMAT_LOST, newer than some headers

static struct perf_event_attr common_attributes(const PerfTerms *terms)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .read_format = terms->age < LACKS_LOST_COUNT ? READ_LOST : 0,
        .disabled = 1,
        .enable_on_exec = !terms->request->scope,
        .inherit = !perf_request_is_wide(terms->request),
        .inherit_thread = !terms->request->follow_children && terms->age < LACKS_INHERIT_THREAD,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
    };
}

// A quiet program should not wake the recorder at each event, nor a busy one fill the ring first.
static uint32_t tracepoint_watermark(size_t ring)
{
    return (uint32_t)(ring / 16);
}

static struct perf_event_attr tracepoint_attributes(const PerfTerms *terms, uint64_t id,
                                                    size_t ring)
{
    struct perf_event_attr attributes = common_attributes(terms);
    attributes.type = PERF_TYPE_TRACEPOINT;
    attributes.config = id;
    attributes.exclude_kernel = 0;
    attributes.sample_period = 1;
    attributes.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER;
    attributes.sample_regs_user = perf_registers_pc_mask();
    attributes.wakeup_watermark = tracepoint_watermark(ring);
    return attributes;
}

struct perf_event_attr perf_change_attributes(const PerfTerms *terms)
{
    if (terms->request->tracepoints)
        return tracepoint_attributes(terms, terms->request->tracepoints->other,
                                     terms->session->plan.change_ring);
    struct perf_event_attr attributes = common_attributes(terms);
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.mmap = attributes.mmap2 = attributes.task = 1;
    attributes.comm = attributes.comm_exec = 1;
    attributes.build_id = terms->age < LACKS_BUILD_ID;
    // A file must be opened before it is deleted, and while its process still shows where it is.
    attributes.wakeup_watermark = 1;
    return attributes;
}

// Waking costs more than unwinding does; the other three quarters absorb a late recorder.
static uint32_t sample_watermark(const RingPlan *plan)
{
    return (uint32_t)(plan->sample_ring / 4);
}

struct perf_event_attr perf_sample_attributes(const PerfTerms *terms, uint32_t index, uint32_t cpu)
{
    const PerfEvent *event = &terms->session->events.items[index];
    const RingPlan *plan = &terms->session->plan;
    if (terms->request->tracepoints) {
        struct perf_event_attr attributes =
            tracepoint_attributes(terms, event->spec.config, plan->sample_ring);
        attributes.sample_type |= PERF_SAMPLE_STACK_USER;
        attributes.sample_regs_user = perf_registers_syscall_mask();
        attributes.sample_stack_user = plan->stack_bytes;
        return attributes;
    }
    uint32_t core_type = cpu < terms->core_types.count ? terms->core_types.items[cpu] : 0;
    EventSpec spec = event_for_core_type(&event->spec, core_type);
    struct perf_event_attr attributes = common_attributes(terms);
    attributes.type = spec.type;
    if (index < terms->request->held_count)
        attributes.enable_on_exec = 0;
    attributes.config = spec.config;
    attributes.precise_ip = spec.precision & 3;
    attributes.exclude_user = spec.kernel && !spec.user;
    attributes.exclude_kernel = attributes.exclude_callchain_kernel = !event->with_kernel;
    attributes.exclude_idle = perf_request_is_wide(terms->request) && event_is_clock(&spec);
    attributes.freq = spec.frequency != 0;
    attributes.sample_period = spec.frequency ? spec.frequency : spec.period;
    // Asked for its period, a software event with a fixed one would sample every occurrence.
    attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                              (spec.frequency ? PERF_SAMPLE_PERIOD : 0) | PERF_SAMPLE_CALLCHAIN;
    attributes.sample_regs_user = perf_registers_mask();
    attributes.sample_stack_user = plan->stack_bytes;
    attributes.wakeup_watermark = sample_watermark(plan);
    return attributes;
}

size_t perf_ring_size(const RingPlan *plan, RingKind kind)
{
    return kind == RING_CHANGES    ? plan->change_ring
           : kind == RING_SAMPLES  ? plan->sample_ring
           : kind == RING_SWITCHES ? LARGER(plan->sample_ring / 4, plan->change_ring)
                                   : LARGER(plan->sample_ring / 2, plan->change_ring);
}

struct perf_event_attr perf_switch_attributes(const PerfTerms *terms, RingKind kind)
{
    struct perf_event_attr attributes = common_attributes(terms);
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.context_switch = kind == RING_SWITCHES;
    if (kind == RING_SWITCHES)
        return attributes;
    attributes.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    attributes.sample_period = 1;
    attributes.exclude_kernel = 0;
    attributes.exclude_callchain_kernel = 1;
    attributes.sample_type |=
        PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN;
    attributes.sample_regs_user = perf_registers_mask();
    attributes.sample_stack_user = terms->session->plan.stack_bytes / 4 & ~7u;
    return attributes;
}

struct perf_event_attr perf_bare_attributes(const PerfTerms *terms, RingKind kind)
{
    struct perf_event_attr attributes = common_attributes(terms);
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.read_format = attributes.inherit = attributes.inherit_thread = 0;
    attributes.wakeup_watermark =
        kind == RING_CHANGES ? 1 : (uint32_t)(perf_ring_size(&terms->session->plan, kind) / 4);
    if (terms->request->tracepoints)
        attributes.wakeup_watermark =
            tracepoint_watermark(perf_ring_size(&terms->session->plan, kind));
    return attributes;
}
