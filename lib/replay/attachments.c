#include "replay/attachments.h"

Error *attachments_add_part(RawProfile *raw, uint32_t module, const TraceAttachment *part,
                            bool with_code, Strings *strings)
{
    if (part->role < TRACE_ROLE_NAMES || part->role > TRACE_ROLE_SOURCE)
        return NULL;
    raw->has_code |= part->role != TRACE_ROLE_NAMES;
    if (part->role != TRACE_ROLE_NAMES && !with_code)
        return NULL;
    RawAttachmentKey key = {module, part->role};
    TRY(strings_add(strings, part->name, &key.name));
    RawAttachment *attachment;
    TRY(table_put(&raw->attachments, &key, &attachment));
    if (part->offset == buffer_size(&attachment->contents))
        buffer_put(&attachment->contents, part->bytes.data, part->bytes.size);
    attachment->size = part->size;
    attachment->modified = part->modified;
    raw->attached_size += part->bytes.size;
    return buffer_check(&attachment->contents);
}

Error *attachments_finish(RawProfile *raw, Profile *profile)
{
    VECTOR_EACH (attachment, &raw->attachments) {
        RawModule *module = &raw->modules.items[attachment->key.module];
        Bytes bytes = buffer_bytes(&attachment->contents);
        if (bytes.size != attachment->size) // the note on the trace's ending says why
            continue;
        if (attachment->key.role == TRACE_ROLE_NAMES) {
            module->packed_names = bytes;
            continue;
        }
        bytes.data = arena_copy(&profile->arena, bytes.data, bytes.size);
        buffer_free(&attachment->contents);
        if (!bytes.data)
            return error_no_memory();
        if (attachment->key.role == TRACE_ROLE_BINARY)
            module->identity.image = bytes;
        else if (attachment->key.role == TRACE_ROLE_DEBUG_FILE)
            module->identity.debug_image = bytes;
        else if (attachment->key.role == TRACE_ROLE_SHARED_DEBUG_FILE)
            module->identity.shared_debug_image = bytes;
        else if (attachment->key.role == TRACE_ROLE_SOURCE)
            TRY(vector_push(&profile->sources,
                            (PackedSource){attachment->key.name, bytes, attachment->modified}));
    }
    return NULL;
}

Error *attachments_merge_names(RawProfile *raw)
{
    VECTOR_EACH (attachment, &raw->attachments) {
        RawModule *module = &raw->modules.items[attachment->key.module];
        Bytes bytes = buffer_bytes(&attachment->contents);
        if (attachment->key.role == TRACE_ROLE_NAMES && bytes.size == attachment->size &&
            module->merged_names.offsets.count != module->frame_count)
            TRY(merged_names_add(&module->merged_names, bytes));
    }
    attachments_free(raw);
    return NULL;
}

void attachments_free(RawProfile *raw)
{
    VECTOR_EACH (attachment, &raw->attachments)
        buffer_free(&attachment->contents);
    table_free(&raw->attachments);
    raw->attached_size = 0;
}
