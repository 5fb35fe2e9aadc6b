#include "runtime/dynamic_values.h"

#include "runtime/loaded.h"

enum { MOST_CONSTANT_RANGES = 4, LONGEST_NUMBER = 10 };

_Static_assert((LONGEST_STRING_VALUE + LONGEST_NUMBER) * MOST_RECIPE_STEPS < 4 << 10,
               "as promised");

typedef uint64_t __attribute__((may_alias, aligned(1))) Word;

// The program's read-only segments. A library's might be unloaded.
static struct {
    uint64_t start, size;
} constants[MOST_CONSTANT_RANGES];

typedef struct {
    const HookFrame *frame;
    uint8_t *out;
    uint64_t probed_page; // the last that was found readable, for this one event
} Taking;

static bool note_constants(const LoadedObject *program, void *unused)
{
    size_t count = 0;
    for (size_t i = 0; i < program->segment_count && count < MOST_CONSTANT_RANGES; i++) {
        const Elf64_Phdr *segment = &program->segments[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R)
            continue;
        constants[count].start = program->base + segment->p_vaddr;
        constants[count++].size = segment->p_filesz;
    }
    return false;
}

void values_prepare(void)
{
    loaded_visit(note_constants, NULL);
}

static uint64_t page_of(uint64_t address)
{
    return address & -(uint64_t)SMALLEST_PAGE;
}

// Of the stack only the page in use is taken on trust: above it may lie a coroutine's guard page.
static bool may_read(Taking *taking, uint64_t address)
{
    uint64_t page = page_of(address);
    if (!page)
        return false;
    if (page == taking->probed_page || page == page_of((uint64_t)&taking->frame->from))
        return true;
    for (size_t i = 0; i < MOST_CONSTANT_RANGES; i++)
        if (address - constants[i].start < constants[i].size)
            return true;
    if (!system_can_read(page))
        return false;
    taking->probed_page = page;
    return true;
}

static bool may_read_all(Taking *taking, uint64_t address, size_t size)
{
    return may_read(taking, address) && may_read(taking, address + size - 1);
}

static void put_number(Taking *taking, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *taking->out++ = (uint8_t)number | 0x80;
    *taking->out++ = (uint8_t)number;
}

static void put_address(Taking *taking, uint64_t address)
{
    put_number(taking, 0);
    put_number(taking, address);
}

// With `is_counted`, the text is `length` bytes long and may hold NULs.
static void put_text(Taking *taking, uint64_t address, bool is_counted, uint64_t length)
{
    _Static_assert(LONGEST_STRING_VALUE + 1 <= UINT8_MAX, "the head is one byte");
    // Another thread may be changing the text, so it is read only once.
    const volatile uint8_t *text = as_pointer(address);
    uint8_t *head = taking->out;
    size_t size = 0;
    bool is_whole = false;
    while (!(is_whole = is_counted && size == length)) {
        if ((!size || (address + size) % SMALLEST_PAGE == 0) && !may_read(taking, address + size))
            break;
        uint8_t byte = text[size];
        if ((is_whole = !is_counted && !byte) || size == LONGEST_STRING_VALUE)
            break;
        head[++size] = byte;
    }
    if (!size && !is_whole) {
        put_address(taking, address);
        return;
    }
    *head = (uint8_t)(size + 1);
    head[size + 1] = !is_whole;
    taking->out += size + 2;
}

static void put_value(Taking *taking, ValueTake take, size_t size, const void *value,
                      const void *length)
{
    uint64_t word = *(const Word *)value;
    unsigned unused = size && size < sizeof word ? 64 - 8 * (unsigned)size : 0;
    int64_t extended = (int64_t)(word << unused) >> unused;
    const Word *object = as_pointer(word);
    switch (take) {
    case TAKE_UNSIGNED:
        put_number(taking, word << unused >> unused);
        break;
    case TAKE_SIGNED:
        put_number(taking, (uint64_t)extended << 1 ^ (uint64_t)(extended >> 63));
        break;
    case TAKE_FLOAT:
        __builtin_memcpy(taking->out, value, size);
        taking->out += size;
        break;
    case TAKE_STRING:
        put_text(taking, word, false, 0);
        break;
    case TAKE_STRING_OBJECT:
        if (may_read_all(taking, word, 2 * sizeof word))
            put_text(taking, object[0], true, object[1]);
        else
            put_address(taking, word);
        break;
    case TAKE_SLICE:
        put_text(taking, word, true, *(const Word *)length);
        break;
    }
}

// NULL where the stack ends before it, as it may if the user has named the place.
static const void *find_argument(Taking *taking, RecipePlace place, size_t size)
{
    if (place.source == FROM_INTEGER_REGISTER)
        return &taking->frame->arguments[place.index];
    if (place.source == FROM_VECTOR_REGISTER)
        return taking->frame->vectors[place.index];
    uint64_t address = hook_stack_argument(taking->frame, place.index);
    return may_read_all(taking, address, size) ? as_pointer(address) : NULL;
}

size_t values_take_arguments(const Recipe *recipe, const HookFrame *frame, uint8_t *out)
{
    Taking taking = {frame, out};
    for (const RecipeStep *step = recipe->steps; step < recipe->steps + recipe->step_count;
         step++) {
        const void *value = find_argument(&taking, step->places[0], step->size);
        const void *length = find_argument(&taking, step->places[1], sizeof(Word));
        if (!value || !length)
            break;
        put_value(&taking, step->take, step->size, value, length);
    }
    return (size_t)(taking.out - out);
}

size_t values_take_result(uint8_t kind, const HookFrame *frame, uint8_t *out)
{
    Taking taking = {frame, out};
    ValueTake take = kind >> RESULT_TAKE_SHIFT;
    size_t size = kind & RESULT_SIZE_MASK;
    if (take == TAKE_FLOAT && size != sizeof(float) && size != sizeof(double))
        return hook_copy_long_double(frame, out);
    const void *value = take == TAKE_FLOAT ? (const void *)frame->vectors[0] : &frame->result;
    put_value(&taking, take, size, value, value);
    return (size_t)(taking.out - out);
}
