#include "space/images.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "abi/meeting.h"
#include "base/file.h"
#include "base/units.h"
#include "object/cfi.h"
#include "space/proc.h"

#define VDSO_PATH "[vdso]"
#define DELETED " (deleted)"

void images_free(Images *images)
{
    VECTOR_EACH (image, &images->all) {
        object_close((*image)->object);
        free(*image);
    }
    vector_free(&images->all);
    vector_free(&images->vacant);
    table_free(&images->files);
    strings_free(&images->paths);
}

static Error *find_place(Images *images, uint32_t *id)
{
    if (images->vacant.count) {
        *id = images->vacant.items[--images->vacant.count];
        return NULL;
    }
    Image *image;
    *id = (uint32_t)images->all.count;
    TRY(vector_reserve(&images->all, images->all.count + 1));
    TRY(ALLOCATE(&image, 1));
    images->all.items[images->all.count++] = image;
    return NULL;
}

// Takes over the object.
static Error *add_image(Images *images, Image image, Image **result)
{
    SCOPED(object_release) Object *object = image.object;
    TRY(find_place(images, &image.id));
    *result = images->all.items[image.id];
    image.serial = images->next_serial++;
    if (object) {
        images->cgo_count += object_has_cgo(object);
        image.build_id = object_identity(object)->build_id;
        image.size = object_identity(object)->size;
        image.modified = object_identity(object)->modified;
    }
    image.is_runtime = strcmp(path_base_name(image.path), RUNTIME_FILE_NAME) == 0;
    image.object = TAKE(object);
    **result = image;
    return NULL;
}

Error *images_add_generated(Images *images, uint32_t pid, uint64_t process_start, Image **image)
{
    return add_image(
        images,
        (Image){
            .kind = IMAGE_GENERATED, .path = "[jit]", .pid = pid, .process_start = process_start},
        image);
}

static bool is_jitdump(const char *path)
{
    return fnmatch("jit-[0-9]*.dump", path_base_name(path), 0) == 0;
}

Error *images_note_dump(Images *images, Image *generated, const MappingEvent *event)
{
    if (!is_jitdump(event->path))
        return NULL;
    StringId path;
    TRY(strings_add(&images->paths, event->path, &path));
    generated->dump_path = strings_get(&images->paths, path);
    return NULL;
}

// The recorder lags behind the target, and inodes are rewritten and reused. A time in the future
// only shows that the file came from another clock.
static bool is_mapped_inode(const MappingEvent *event, const struct stat *status)
{
    uint64_t uptime = clock_ns(CLOCK_MONOTONIC), now = clock_ns(CLOCK_REALTIME);
    uint64_t age = event->time && event->time < uptime ? uptime - event->time : 0;
    uint64_t modified = file_modified_ns(status);
    return status->st_ino == event->inode && (modified > now || now - modified >= age);
}

// The search for the very file that a target mapped, whose path may mean another by now, or here.
typedef struct {
    Images *images;
    const MappingEvent *event;
    const char *path;
    Object *object;
    bool is_not_elf;
} Hunt;

static Error *try_file(Hunt *hunt, const char *place)
{
    if (hunt->object || hunt->is_not_elf)
        return NULL;
    const MappingEvent *event = hunt->event;
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(error_tolerate(file_open_regular(place, &fd, &status)));
    // Devices are not compared: under overlayfs and btrfs, stat gives another than the mapping.
    if (fd < 0 || (!event->build_id.size && !is_mapped_inode(event, &status)))
        return NULL;
    SCOPED(object_release) Object *object = NULL;
    int owned = fd;
    fd = -1;
    Error *error = object_from_fd(owned, hunt->path, &hunt->images->search, &object);
    hunt->is_not_elf = error && error_code(error) == ENOEXEC && !event->build_id.size;
    TRY(error_tolerate(error));
    if (object && (!event->build_id.size ||
                   build_id_equal(&event->build_id, &object_identity(object)->build_id)))
        hunt->object = TAKE(object);
    return NULL;
}

// A memfd has no name but the target's descriptor for it.
static Error *try_descriptors(Hunt *hunt, uint32_t task)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%u/fd/*", task);
    SCOPED(globfree) glob_t links = {0};
    if (hunt->object || glob(pattern, GLOB_NOSORT, NULL, &links) != 0)
        return NULL;
    for (size_t i = 0; i < links.gl_pathc; i++) {
        char target[PATH_MAX] = "";
        if (readlink(links.gl_pathv[i], target, sizeof target - 1) > 0 &&
            strcmp(target, hunt->event->path) == 0)
            TRY(try_file(hunt, links.gl_pathv[i]));
    }
    return NULL;
}

static Error *hunt_file(Hunt *hunt)
{
    const MappingEvent *event = hunt->event;
    char place[PATH_MAX + 64];
    TRY(try_file(hunt, hunt->path));
    if (hunt->object)
        return NULL;
    uint32_t task = proc_find_live_thread(event->pid);
    snprintf(place, sizeof place, "/proc/%u/root%s", task, hunt->path);
    TRY(try_file(hunt, place));
    snprintf(place, sizeof place, "/proc/%u/exe", task);
    TRY(try_file(hunt, place));
    snprintf(place, sizeof place, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, task, event->start,
             event->start + event->size);
    TRY(try_file(hunt, place));
    return try_descriptors(hunt, task);
}

static Error *note_vdso(void *bytes, const MappingEvent *event)
{
    if (strcmp(event->path, VDSO_PATH) == 0)
        *(Bytes *)bytes = (Bytes){(const uint8_t *)getauxval(AT_SYSINFO_EHDR), event->size};
    return NULL;
}

// Every 64-bit process has the same vDSO, so this one's own serves.
static Error *open_vdso(Hunt *hunt)
{
    ObjectIdentity identity = {.path = VDSO_PATH};
    TRY(error_tolerate(proc_read_mappings(0, note_vdso, &identity.image)));
    if (!identity.image.data || hunt->event->start <= UINT32_MAX)
        return NULL;
    return error_tolerate(object_find(&identity, &hunt->images->search, &hunt->object));
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    if (is_jitdump(path))
        return true;
    return *path != '/' && strcmp(path, VDSO_PATH) != 0;
}

static Error *make_key(Images *images, const MappingEvent *event, ImageKey *key)
{
    size_t length = strlen(event->path);
    if (length > strlen(DELETED) && strcmp(event->path + length - strlen(DELETED), DELETED) == 0)
        length -= strlen(DELETED);
    StringId path;
    TRY(strings_add_sized(&images->paths, event->path, length, &path));
    *key = (ImageKey){event->build_id, path, event->inode, 0};
    // Without a build ID, only its time shows that a file was rewritten in place.
    struct stat status;
    if (event->inode && stat(event->path, &status) == 0 && is_mapped_inode(event, &status))
        key->modified = file_modified_ns(&status);
    if (strcmp(event->path, VDSO_PATH) == 0)
        key->inode = event->start <= UINT32_MAX;
    return NULL;
}

Error *images_find(Images *images, const MappingEvent *event, bool is_program, Image **image)
{
    *image = NULL;
    if (is_anonymous(event->path))
        return NULL;
    ImageKey key;
    TRY(make_key(images, event, &key));
    const ImageEntry *known = table_find(&images->files, &key);
    *image = known ? known->image : NULL;
    if (*image)
        (*image)->is_in_use = true;
    if (known && (!*image || ((*image)->object && object_is_intact((*image)->object))))
        return NULL;
    Hunt hunt = {images, event, strings_get(&images->paths, (StringId)key.path)};
    TRY(*event->path == '/' ? hunt_file(&hunt) : open_vdso(&hunt));
    // With neither a build ID nor a time, the file found now need not be the one of before.
    bool is_same = key.build_id.size || key.modified || !hunt.object || *event->path != '/';
    if (*image && !(*image)->object && is_same) {
        (*image)->object = hunt.object;
        (*image)->written_in = hunt.object ? 0 : (*image)->written_in;
    } else if (!hunt.is_not_elf) {
        Image found = {.kind = is_program ? IMAGE_PROGRAM : IMAGE_LIBRARY,
                       .path = hunt.path,
                       .build_id = event->build_id,
                       .object = hunt.object,
                       .is_in_use = true};
        TRY(add_image(images, found, image));
    }
    ImageEntry *entry;
    TRY(table_put(&images->files, &key, &entry));
    entry->image = *image;
    return NULL;
}

void image_keep(Image *image)
{
    for (; image && !image->is_kept; image = image->parent)
        image->is_kept = true;
}

// Files that turned out not to be code are forgotten too.
static Error *copy_files(const Images *from, Images *to)
{
    VECTOR_EACH (entry, &from->files) {
        if (!entry->image || entry->image->is_vacant)
            continue;
        ImageKey key = entry->key;
        StringId path;
        ImageEntry *copy;
        TRY(strings_add(&to->paths, strings_get(&from->paths, (StringId)key.path), &path));
        key.path = path;
        TRY(table_put(&to->files, &key, &copy));
        copy->image = entry->image;
    }
    return NULL;
}

Error *images_sweep(Images *images)
{
    VECTOR_EACH (image, &images->all)
        if (!(*image)->is_vacant && (!image_is_unmapped(*image) || (*image)->object))
            image_keep(*image);
    VECTOR_EACH (entry, &images->all) {
        Image *image = *entry;
        if (!image->is_kept && !image->is_vacant) {
            TRY(vector_push(&images->vacant, image->id));
            *image = (Image){image->id, .path = "", .is_vacant = true};
        }
        image->is_kept = false;
    }
    // The old paths are freed only once nothing can fail.
    SCOPED(images_free) Images other = {0};
    TRY(copy_files(images, &other));
    VECTOR_EACH (image, &images->all) {
        TRY(strings_add(&other.paths, (*image)->path, &(StringId){0}));
        TRY(strings_add(&other.paths, (*image)->dump_path, &(StringId){0}));
    }
    VECTOR_EACH (entry, &images->all) {
        Image *image = *entry;
        image->path = strings_get(&other.paths, strings_find(&other.paths, image->path));
        if (image->dump_path)
            image->dump_path =
                strings_get(&other.paths, strings_find(&other.paths, image->dump_path));
    }
    Images old = {.files = images->files, .paths = images->paths};
    images->files = other.files;
    images->paths = other.paths;
    other = old;
    return NULL;
}
