#include "capture/recap.h"

#include "capture/sink.h"

enum { MOST_NOTES = 64 };

void recap_free(Recap *recap)
{
    strings_free(&recap->notes);
    strings_free(&recap->texts);
    vector_free(&recap->entries);
}

Error *recap_add_note(Recap *recap, const char *text)
{
    StringId id;
    bool has_room = strings_count(&recap->notes) <= MOST_NOTES;
    return recap->is_on && has_room ? strings_add(&recap->notes, text, &id) : NULL;
}

static Error *write_entry(Sink *sink, RecapEntry entry)
{
    TraceItem *item = &entry.item;
    TRY(sink_write_module(sink, entry.image,
                          item->kind == TRACE_PATCHED ? &item->patched.module
                                                      : &item->left_out.module));
    return trace_write(sink->writer, item, NULL);
}

static Error *keep_text(Recap *recap, const char **text)
{
    StringId id;
    TRY(strings_add(&recap->texts, *text, &id));
    *text = strings_get(&recap->texts, id);
    return NULL;
}

Error *recap_write(Sink *sink, Image *image, TraceItem item)
{
    Recap *recap = &sink->recap;
    TRY(write_entry(sink, (RecapEntry){image, item}));
    if (!recap->is_on)
        return NULL;
    if (item.kind == TRACE_LEFT_OUT) {
        TRY(keep_text(recap, &item.left_out.symbol));
        TRY(keep_text(recap, &item.left_out.reason));
    }
    return vector_push(&recap->entries, (RecapEntry){image, item});
}

Error *recap_restate(Sink *sink)
{
    const Recap *recap = &sink->recap;
    if (!recap->is_on)
        return NULL;
    TRY(trace_write(sink->writer, &(TraceItem){TRACE_EARLIER, .earlier = recap->earlier}, NULL));
    for (StringId id = 1; id < strings_count(&recap->notes); id++)
        TRY(trace_write(sink->writer,
                        &(TraceItem){TRACE_NOTE, .note = strings_get(&recap->notes, id)}, NULL));
    VECTOR_EACH (entry, &recap->entries)
        TRY(write_entry(sink, *entry));
    TraceMark pause = {TRACE_PAUSE, sink->recording.segment_time};
    return sink->is_paused
               ? trace_write(sink->writer, &(TraceItem){TRACE_MARK, .mark = pause}, NULL)
               : NULL;
}
