#include "formats/trace/item.h"

// Each record's fields are listed once, and carried one way or the other: out if there is a buffer.
typedef struct {
    Buffer *out;
    Cursor *in;
} Codec;

static void number(Codec *codec, uint64_t *value)
{
    if (codec->out)
        buffer_put_varint(codec->out, *value);
    else
        *value = cursor_varint(codec->in);
}

// An id or an enum.
static void small(Codec *codec, uint32_t *value)
{
    uint64_t wide = codec->out ? *value : 0;
    number(codec, &wide);
    *value = (uint32_t)SMALLER(wide, UINT32_MAX);
}

static void text(Codec *codec, const char **value)
{
    if (codec->out)
        buffer_put(codec->out, *value ? *value : "", (*value ? strlen(*value) : 0) + 1);
    else
        *value = cursor_string(codec->in);
}

static void bytes(Codec *codec, Bytes *value)
{
    if (codec->out)
        buffer_put_sized(codec->out, value->data, value->size);
    else
        *value = cursor_sized(codec->in);
}

static void recording_fields(Codec *codec, TraceRecording *recording)
{
    number(codec, &recording->start_time);
    number(codec, &recording->start_unix_time);
    number(codec, &recording->segment_time);
    number(codec, &recording->flags);
    number(codec, &recording->stack_bytes);
    text(codec, &recording->recorder);
    text(codec, &recording->architecture);
    text(codec, &recording->host);
    text(codec, &recording->kernel);
    bytes(codec, &recording->command);
}

static void metric_fields(Codec *codec, TraceMetric *metric)
{
    text(codec, &metric->name);
    small(codec, &metric->unit);
    number(codec, &metric->frequency);
    number(codec, &metric->period);
}

static void module_fields(Codec *codec, TraceModule *module)
{
    small(codec, &module->kind);
    number(codec, &module->serial);
    text(codec, &module->path);
    bytes(codec, &module->build_id);
    number(codec, &module->file_size);
    number(codec, &module->file_time);
    number(codec, &module->range_count);
    if (codec->in && module->range_count > TRACE_MOST_RANGES) {
        cursor_fail(codec->in);
        return;
    }
    for (size_t i = 0; i < module->range_count; i++) {
        number(codec, &module->ranges[i].offset);
        number(codec, &module->ranges[i].size);
        number(codec, &module->ranges[i].address);
    }
    bytes(codec, &module->image);
}

static void mapping_fields(Codec *codec, TraceMapping *mapping)
{
    small(codec, &mapping->module);
    number(codec, &mapping->pid);
    number(codec, &mapping->start);
    number(codec, &mapping->size);
    number(codec, &mapping->offset);
}

static void thread_fields(Codec *codec, TraceThread *thread)
{
    number(codec, &thread->tid);
    number(codec, &thread->start_time);
    text(codec, &thread->name);
    number(codec, &thread->pid);
    number(codec, &thread->process_start_time);
    text(codec, &thread->process_name);
}

static void symbol_fields(Codec *codec, TraceSymbol *symbol)
{
    small(codec, &symbol->module);
    number(codec, &symbol->start);
    number(codec, &symbol->size);
    text(codec, &symbol->name);
    text(codec, &symbol->owner);
}

static void loss_fields(Codec *codec, TraceLoss *loss)
{
    small(codec, &loss->kind);
    number(codec, &loss->time);
    number(codec, &loss->count);
}

static void end_fields(Codec *codec, TraceEnd *end)
{
    number(codec, &end->time);
    number(codec, &end->flags);
    number(codec, &end->exit_status);
    number(codec, &end->user_time);
    number(codec, &end->system_time);
    number(codec, &end->peak_rss);
}

static void attachment_fields(Codec *codec, TraceAttachment *attachment)
{
    small(codec, &attachment->module);
    small(codec, &attachment->role);
    text(codec, &attachment->name);
    number(codec, &attachment->offset);
    bytes(codec, &attachment->bytes);
    number(codec, &attachment->size);
    number(codec, &attachment->modified);
}

static void mark_fields(Codec *codec, TraceMark *mark)
{
    small(codec, &mark->kind);
    number(codec, &mark->time);
    number(codec, &mark->pid);
    text(codec, &mark->label);
}

static void function_fields(Codec *codec, TraceFunction *function)
{
    small(codec, &function->kind);
    small(codec, &function->module);
    number(codec, &function->offset);
    text(codec, &function->name);
    bytes(codec, &function->signature);
}

static void calls_fields(Codec *codec, TraceCalls *calls)
{
    small(codec, &calls->thread);
    number(codec, &calls->time);
    number(codec, &calls->end_time);
    bytes(codec, &calls->ops);
    bytes(codec, &calls->gaps);
    bytes(codec, &calls->values);
}

static void call_count_fields(Codec *codec, TraceCallCount *count)
{
    small(codec, &count->thread);
    small(codec, &count->function);
    small(codec, &count->stack);
    number(codec, &count->time);
    number(codec, &count->count);
}

static void left_out_fields(Codec *codec, TraceLeftOut *left_out)
{
    small(codec, &left_out->module);
    number(codec, &left_out->offset);
    text(codec, &left_out->symbol);
    text(codec, &left_out->reason);
}

static void syscall_fields(Codec *codec, TraceSyscall *call)
{
    small(codec, &call->thread);
    small(codec, &call->function);
    small(codec, &call->stack);
    number(codec, &call->error);
    number(codec, &call->microseconds);
    number(codec, &call->duration);
}

static bool item_fields(Codec *codec, TraceItem *item)
{
    switch (item->kind) {
    case TRACE_RECORDING:
        recording_fields(codec, &item->recording);
        return true;
    case TRACE_METRIC:
        metric_fields(codec, &item->metric);
        return true;
    case TRACE_MODULE:
        module_fields(codec, &item->module);
        return true;
    case TRACE_MAPPING:
        mapping_fields(codec, &item->mapping);
        return true;
    case TRACE_THREAD:
        thread_fields(codec, &item->thread);
        return true;
    case TRACE_SYMBOL:
        symbol_fields(codec, &item->symbol);
        return true;
    case TRACE_LOSS:
        loss_fields(codec, &item->loss);
        return true;
    case TRACE_NOTE:
        text(codec, &item->note);
        return true;
    case TRACE_END:
        end_fields(codec, &item->end);
        return true;
    case TRACE_ATTACHMENT:
        attachment_fields(codec, &item->attachment);
        return true;
    case TRACE_HEAP:
        number(codec, &item->heap.interval);
        number(codec, &item->heap.short_life);
        return true;
    case TRACE_RESIDENT:
        number(codec, &item->resident.time);
        number(codec, &item->resident.bytes);
        return true;
    case TRACE_MARK:
        mark_fields(codec, &item->mark);
        return true;
    case TRACE_TRACING:
        number(codec, &item->tracing.flags);
        number(codec, &item->tracing.cost);
        return true;
    case TRACE_FUNCTION:
        function_fields(codec, &item->function);
        return true;
    case TRACE_CALLS:
        calls_fields(codec, &item->calls);
        return true;
    case TRACE_CALL_COUNT:
        call_count_fields(codec, &item->call_count);
        return true;
    case TRACE_PATCHED:
        small(codec, &item->patched.module);
        number(codec, &item->patched.functions);
        number(codec, &item->patched.library_calls);
        return true;
    case TRACE_LEFT_OUT:
        left_out_fields(codec, &item->left_out);
        return true;
    case TRACE_EARLIER:
        number(codec, &item->earlier.user_time);
        number(codec, &item->earlier.system_time);
        return true;
    case TRACE_SYSCALLS:
        small(codec, &item->syscalls.tracer);
        number(codec, &item->syscalls.stack_bytes);
        return true;
    case TRACE_SYSCALL:
        syscall_fields(codec, &item->syscall);
        return true;
    case TRACE_CALLS_AHEAD:
        number(codec, &item->calls_ahead.size);
        number(codec, &item->calls_ahead.count);
        number(codec, &item->calls_ahead.time);
        number(codec, &item->calls_ahead.end_time);
        return true;
    default:
        return false;
    }
}

size_t trace_column_count(TraceKind kind)
{
    static const uint8_t counts[] = {
        [TRACE_FRAME] = 2, [TRACE_STACK] = 2, [TRACE_SAMPLE] = 5, [TRACE_HEAP_CHANGE] = 10};
    return kind < COUNT_OF(counts) ? counts[kind] : 0;
}

void trace_item_encode(const TraceItem *item, Buffer *payload)
{
    TraceItem copy = *item;
    item_fields(&(Codec){.out = payload}, &copy);
}

bool trace_item_decode(Cursor *payload, TraceItem *item)
{
    return item_fields(&(Codec){.in = payload}, item);
}
