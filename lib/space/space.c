#include "space/space.h"

#include <stdio.h>

static void process_destroy(SpaceProcess *process)
{
    if (!process)
        return;
    vector_free(&process->mappings);
    detours_release(process->detours);
    free(process);
}

void space_free(Space *space)
{
    VECTOR_EACH (entry, &space->processes)
        process_destroy(entry->process);
    table_free(&space->processes);
    table_free(&space->threads);
    images_free(&space->images);
}

static void set_name(char name[TASK_NAME_SIZE], const char *text)
{
    snprintf(name, TASK_NAME_SIZE, "%s", text);
}

Mapping *space_find_mapping(const SpaceProcess *process, uint64_t address)
{
    size_t before = vector_count_up_to(&process->mappings, start, address);
    Mapping *mapping = before ? &process->mappings.items[before - 1] : NULL;
    return mapping && address < mapping->end ? mapping : NULL;
}

// The kernel reports no unmapping, so a new mapping replaces whatever it overlaps.
static Error *insert_mapping(SpaceProcess *process, Mapping added)
{
    TRY(vector_reserve(&process->mappings, process->mappings.count + 2));
    Mapping *all = process->mappings.items, pieces[3];
    size_t first = vector_count_up_to(&process->mappings, end, added.start);
    size_t end = vector_count_up_to(&process->mappings, start, added.end - 1), count = 0;
    if (first < end && all[first].start < added.start) {
        pieces[count] = all[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (first < end && all[end - 1].end > added.end) {
        pieces[count] = all[end - 1];
        pieces[count].offset = mapping_offset(&all[end - 1], added.end);
        pieces[count++].start = added.end;
    }
    memmove(all + first + count, all + end, (process->mappings.count - end) * sizeof *all);
    memcpy(all + first, pieces, count * sizeof *all);
    process->mappings.count = process->mappings.count + count - (end - first);
    return NULL;
}

typedef struct {
    Space *space;
    SpaceProcess *process;
} MappingTarget;

static Error *add_mapping(void *context, const MappingEvent *event)
{
    const MappingTarget *target = context;
    SpaceProcess *process = target->process;
    Mapping mapping = {event->start, event->start + event->size, event->offset};
    if (mapping.end <= mapping.start)
        return NULL;
    TRY(images_find(&target->space->images, event, !process->has_program, &mapping.image));
    process->has_program |= mapping.image != NULL;
    if (!mapping.image) {
        if (!process->generated)
            TRY(images_add_generated(&target->space->images, process->pid, process->start_time,
                                     &process->generated));
        TRY(images_note_dump(&target->space->images, process->generated, event));
        mapping.image = process->generated;
        mapping.offset = mapping.start;
    }
    return insert_mapping(process, mapping);
}

static Error *read_mappings(Space *space, SpaceProcess *process)
{
    bool is_new = !process->mappings.count;
    Error *error = proc_read_mappings(process->pid, add_mapping, &(MappingTarget){space, process});
    if (is_new)
        process->listed_count = process->mappings.count;
    return error_tolerate(error);
}

static void remove_thread(Space *space, uint32_t tid)
{
    const SpaceThread *thread = table_find(&space->threads, &tid);
    if (!thread)
        return;
    SpaceProcess *process = thread->process;
    table_remove(&space->threads, &tid);
    if (--process->thread_count)
        return;
    table_remove(&space->processes, &process->pid);
    process_destroy(process);
}

static void remove_process(Space *space, uint32_t pid)
{
    remove_thread(space, pid);
    for (size_t i = space->threads.count; i-- > 0 && table_find(&space->processes, &pid);)
        if (space->threads.items[i].process->pid == pid)
            remove_thread(space, space->threads.items[i].tid);
}

static SpaceProcess *find_process(const Space *space, uint32_t pid)
{
    const ProcessEntry *entry = table_find(&space->processes, &pid);
    return entry ? entry->process : NULL;
}

// Adds the thread, and an empty process of the same name if it has none. It ends any older thread
// with its id.
static Error *add_thread(Space *space, TaskMoment task, const char *name, SpaceThread **thread)
{
    remove_thread(space, task.tid);
    ProcessEntry *entry;
    TRY(table_put(&space->processes, &task.pid, &entry));
    if (!entry->process) {
        TRY(ALLOCATE(&entry->process, 1));
        *entry->process = (SpaceProcess){.pid = task.pid, .start_time = task.time};
        set_name(entry->process->name, name);
    }
    TRY(table_put(&space->threads, &task.tid, thread));
    **thread = (SpaceThread){.tid = task.tid, .start_time = task.time, .process = entry->process};
    set_name((*thread)->name, name);
    entry->process->thread_count++;
    return NULL;
}

static void read_name(SpaceThread *thread)
{
    proc_read_name(thread->tid, thread->name);
    thread->lacks_name = false;
}

Error *space_enlist(Space *space, const SpaceProcess *process, TaskMoment task)
{
    SpaceThread *thread = table_find(&space->threads, &task.tid);
    if (thread && thread->process == process)
        return NULL;
    TRY(add_thread(space, task, process->name, &thread));
    thread->lacks_name = space->may_lack_names = true;
    return NULL;
}

void space_read_some_names(Space *space)
{
    enum { NAMES_AT_ONCE = 128 };
    size_t count = 0;
    VECTOR_EACH (thread, &space->threads)
        if (thread->lacks_name && count++ < NAMES_AT_ONCE)
            read_name(thread);
    space->may_lack_names = count > NAMES_AT_ONCE;
}

Error *space_thread(Space *space, TaskMoment task, SpaceThread **thread)
{
    *thread = table_find(&space->threads, &task.tid);
    if (*thread && (*thread)->process->pid == task.pid) {
        if ((*thread)->lacks_name)
            read_name(*thread);
        return NULL;
    }
    const SpaceProcess *known = find_process(space, task.pid);
    char name[TASK_NAME_SIZE];
    set_name(name, known ? known->name : "[unknown]");
    proc_read_name(task.tid, name);
    TRY(add_thread(space, task, name, thread));
    return known ? NULL : read_mappings(space, (*thread)->process);
}

Error *space_fork(Space *space, TaskMoment child, uint32_t parent_pid, uint32_t parent_tid)
{
    SpaceThread *thread;
    TRY(space_thread(space, (TaskMoment){parent_pid, parent_tid, child.time}, &thread));
    char name[TASK_NAME_SIZE];
    set_name(name, thread->name);
    if (child.pid != parent_pid)
        remove_process(space, child.pid);
    TRY(add_thread(space, child, name, &thread));
    const SpaceProcess *parent = find_process(space, parent_pid);
    if (!parent || parent == thread->process)
        return NULL;
    SpaceProcess *process = thread->process;
    process->has_program = true;
    process->is_known_from_exec = parent->is_known_from_exec;
    process->listed_count = parent->listed_count;
    TRY(detours_inherit(parent->detours, &process->detours));
    if (parent->generated) {
        TRY(images_add_generated(&space->images, child.pid, child.time, &process->generated));
        process->generated->parent = parent->generated;
    }
    VECTOR_EACH (mapping, &parent->mappings) {
        Image *image = mapping->image == parent->generated ? process->generated : mapping->image;
        TRY(vector_push(&process->mappings,
                        (Mapping){mapping->start, mapping->end, mapping->offset, image}));
    }
    return NULL;
}

Error *space_exec(Space *space, TaskMoment task, const char *name)
{
    remove_process(space, task.pid);
    SpaceThread *thread;
    TRY(add_thread(space, task, name, &thread));
    thread->process->is_known_from_exec = true;
    return NULL;
}

Error *space_rename(Space *space, TaskMoment task, const char *name)
{
    SpaceThread *thread;
    TRY(space_thread(space, task, &thread));
    set_name(thread->name, name);
    if (task.tid == task.pid)
        set_name(thread->process->name, name);
    thread->written_in = 0;
    return NULL;
}

Error *space_map(Space *space, TaskMoment task, const MappingEvent *event)
{
    SpaceThread *thread;
    TRY(space_thread(space, task, &thread));
    MappingEvent timed = *event;
    timed.time = task.time;
    return add_mapping(&(MappingTarget){space, thread->process}, &timed);
}

void space_exit(Space *space, TaskMoment task)
{
    remove_thread(space, task.tid);
}

Error *space_refresh(Space *space)
{
    VECTOR_EACH (entry, &space->processes)
        TRY(read_mappings(space, entry->process));
    return NULL;
}

static Error *hash_mapping(void *hash, const MappingEvent *event)
{
    uint64_t words[] = {*(uint64_t *)hash, event->start, event->size, event->offset, event->inode};
    *(uint64_t *)hash = hash_bytes(words, sizeof words);
    return NULL;
}

Error *space_reread(Space *space, SpaceProcess *process, uint32_t tid, bool *has_changed)
{
    uint64_t hash = 0;
    TRY(error_tolerate(proc_read_mappings(tid, hash_mapping, &hash)));
    *has_changed = hash && hash != process->listing_hash;
    if (!*has_changed)
        return NULL;
    process->listing_hash = hash;
    return error_tolerate(proc_read_mappings(tid, add_mapping, &(MappingTarget){space, process}));
}

static Error *note_listed(void *context, const MappingEvent *event)
{
    SpaceProcess *process = context;
    process->listed_count++;
    for (size_t i = vector_count_up_to(&process->mappings, end, event->start);
         i < process->mappings.count &&
         process->mappings.items[i].start < event->start + event->size;
         i++)
        process->mappings.items[i].is_unlisted = false;
    return NULL;
}

static Error *find_unlisted(SpaceProcess *process)
{
    // Generated code is not executable while it is being written.
    VECTOR_EACH (mapping, &process->mappings)
        mapping->is_unlisted = mapping->image != process->generated;
    process->listed_count = 0;
    Error *error = proc_read_mappings(process->pid, note_listed, process);
    process->has_unlisted = !error && process->listed_count;
    process->listed_count = 0;
    VECTOR_EACH (mapping, &process->mappings)
        process->listed_count += !mapping->is_unlisted || !process->has_unlisted;
    return error_tolerate(error);
}

static void drop_unlisted(SpaceProcess *process)
{
    size_t kept = 0;
    VECTOR_EACH (mapping, &process->mappings)
        if (!mapping->is_unlisted)
            process->mappings.items[kept++] = *mapping;
    process->mappings.count = kept;
    process->has_unlisted = false;
    process->listing_hash = 0;
}

Error *space_prune(Space *space)
{
    enum { SPARE_MAPPINGS = 16 };
    VECTOR_EACH (entry, &space->processes) {
        SpaceProcess *process = entry->process;
        if (process->has_unlisted)
            drop_unlisted(process);
        else if (process->mappings.count >= process->listed_count * 5 / 4 + SPARE_MAPPINGS)
            TRY(find_unlisted(process));
    }
    return NULL;
}

static void mark_in_use(Image *image)
{
    for (; image && !image->is_in_use; image = image->parent)
        image->is_in_use = true;
}

void space_close_unused(Space *space)
{
    VECTOR_EACH (entry, &space->processes) {
        mark_in_use(entry->process->generated); // even if files have taken the place of all of it
        VECTOR_EACH (mapping, &entry->process->mappings)
            mark_in_use(mapping->image);
    }
    VECTOR_EACH (image, &space->images.all) {
        (*image)->is_idle = !(*image)->is_in_use;
        if ((*image)->is_idle)
            object_release(&(*image)->object);
        (*image)->is_in_use = false;
    }
}

const Image *space_program(const SpaceProcess *process)
{
    VECTOR_EACH (mapping, &process->mappings)
        if (mapping->image->kind == IMAGE_PROGRAM)
            return mapping->image;
    return NULL;
}

Bytes mapping_code(const Mapping *mapping, uint64_t address)
{
    uint64_t linked;
    const Object *object = mapping->image->object;
    if (!object || !object_address_of(object, mapping_offset(mapping, address), &linked))
        return (Bytes){0};
    return object_code(object, linked);
}
