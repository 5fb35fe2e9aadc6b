#include "object/debug_sections.h"

#include <lzma.h>

#include "base/compression.h"
#include "base/deflate.h"
#include "base/parallel.h"

enum {
    COMPRESS_ZSTD = 2,     // newer than this elf.h
    GREATEST_RATIO = 2000, // beyond what zlib can reach
    LARGEST_MINI = 256 << 20,
};

typedef struct {
    ElfSection section;
    uint32_t method;
    Bytes packed;
    uint8_t *bytes;
    size_t size;
} Inflation;

typedef VECTOR(Inflation) Inflations;

// What follows ".debug_" or the older ".zdebug_"; NULL for other sections.
static const char *debug_name(const char *section_name)
{
    const char *name = section_name + (strncmp(section_name, ".z", 2) == 0);
    return *name && strncmp(name + 1, "debug_", 6) == 0 ? name + 7 : NULL;
}

bool debug_sections_has(const ElfFile *file, const char *name)
{
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        const char *candidate = debug_name(section.name);
        if (candidate && strcmp(candidate, name) == 0 && section.header.sh_type != SHT_NOBITS)
            return true;
    }
    return false;
}

static bool is_needed(const char *name, DebugPurpose purpose)
{
    static const char *const for_names[] = {"info",   "abbrev",   "str",  "line",        "line_str",
                                            "ranges", "rnglists", "addr", "str_offsets", "types"};
    if (purpose == FOR_UNWINDING)
        return strcmp(name, "frame") == 0;
    if (purpose == FOR_VALUES && strncmp(name, "loc", 3) == 0) // and "loclists"
        return true;
    size_t length = strcspn(name, "."); // before ".dwo"
    for (size_t i = 0; i < COUNT_OF(for_names); i++)
        if (strlen(for_names[i]) == length && strncmp(name, for_names[i], length) == 0)
            return true;
    return false;
}

static Error *plan_inflation(ElfFile *file, const ElfSection *section, Inflations *plan)
{
    Bytes bytes = elf_file_section_bytes(file, section);
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    GElf_Chdr header;
    if (bytes.size < skipped || !gelf_getchdr(section->handle, &header) ||
        header.ch_size / GREATEST_RATIO > bytes.size)
        return error_new("%s is damaged", section->name);
    uint8_t *block = malloc(header.ch_size + 1);
    if (!block)
        return error_no_memory();
    TRY(elf_file_keep(file, block));
    Bytes packed = {bytes.data + skipped, bytes.size - skipped};
    return vector_push(plan, (Inflation){*section, header.ch_type, packed, block, header.ch_size});
}

static Error *inflate_section(void *plan, size_t index)
{
    const Inflation *job = &((Inflations *)plan)->items[index];
    bool is_whole = false;
    if (job->method == COMPRESS_ZSTD) {
        is_whole = zstd_decode_exactly(job->packed, job->bytes, job->size);
    } else if (job->method == ELFCOMPRESS_ZLIB) {
        TRY(deflate_decode_exactly(job->packed, job->bytes, job->size, &is_whole));
    }
    return is_whole ? NULL : error_new("%s cannot be decompressed", job->section.name);
}

static Error *install(Inflation *job)
{
    Elf_Data *data = elf_getdata(job->section.handle, NULL);
    job->section.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    if (!data || !gelf_update_shdr(job->section.handle, &job->section.header))
        return error_new("%s: %s", job->section.name, elf_errmsg(-1));
    data->d_buf = job->bytes;
    data->d_size = job->size;
    data->d_type = ELF_T_BYTE;
    return NULL;
}

static int largest_first(const void *left, const void *right)
{
    return COMPARE(((const Inflation *)right)->size, ((const Inflation *)left)->size);
}

Error *debug_sections_prepare(ElfFile *file, DebugPurpose purpose)
{
    AUTO_VECTOR Inflations plan = {0};
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        const char *name = debug_name(section.name);
        if (!name || section.header.sh_type == SHT_NOBITS)
            continue;
        if (!is_needed(name, purpose)) {
            section.header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section.handle, &section.header);
        } else if (section.header.sh_flags & SHF_COMPRESSED) {
            TRY(plan_inflation(file, &section, &plan));
        }
    }
    vector_sort(&plan, largest_first);
    TRY(parallel_run(plan.count, inflate_section, &plan));
    VECTOR_EACH (job, &plan)
        TRY(install(job));
    return NULL;
}

static Error *decode_xz(Bytes packed, Buffer *plain)
{
    SCOPED(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_stream_decoder(&stream, LARGEST_MINI, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (result == LZMA_OK && buffer_size(plain) < LARGEST_MINI && !plain->failed) {
        uint8_t chunk[1 << 16];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        result = lzma_code(&stream, LZMA_FINISH);
        buffer_put(plain, chunk, sizeof chunk - stream.avail_out);
    }
    TRY(buffer_check(plain));
    return result == LZMA_STREAM_END ? NULL : error_new(".gnu_debugdata cannot be decompressed");
}

Error *debug_sections_mini(const ElfFile *file, ElfFile **mini)
{
    *mini = NULL;
    Bytes packed = elf_file_bytes_of(file, ".gnu_debugdata");
    if (!packed.size)
        return NULL;
    SCOPED(buffer_free) Buffer plain = {0};
    TRY(decode_xz(packed, &plain));
    return elf_file_from_bytes(buffer_bytes(&plain), ".gnu_debugdata", mini);
}
