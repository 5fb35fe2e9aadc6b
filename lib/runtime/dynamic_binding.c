#include "runtime/dynamic_binding.h"

#include <string.h>
#include <sys/auxv.h>

#include "runtime/loaded.h"

typedef struct {
    const Binding *bindings;
    size_t count;
    Code **found;
    Code *const *real;
    bool is_past_runtime, is_in_charge, has_other_allocator;
    bool is_settled[MOST_BINDINGS], is_taken[MOST_BINDINGS];
} Search;

static bool is_runtime(const LoadedObject *object)
{
    return loaded_holds(object, (const void *)is_runtime);
}

// A library that replaces libc's allocator.
static bool is_other_allocator(const LoadedObject *object)
{
    return loaded_find(object, "malloc") && !loaded_find(object, "__libc_start_main") &&
           !is_runtime(object);
}

static Code *code_of(const LoadedObject *object, const Elf64_Sym *symbol)
{
    Code *code = (Code *)as_pointer(object->base + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return code;
    return ((Code * (*)(uint64_t)) code)(getauxval(AT_HWCAP));
}

static bool find_in(const LoadedObject *object, void *context)
{
    Search *search = context;
    if (!search->is_past_runtime || is_runtime(object)) {
        search->is_past_runtime |= is_runtime(object);
        return true;
    }
    for (size_t i = 0; i < search->count; i++) {
        const Elf64_Sym *symbol =
            search->is_settled[i] ? NULL : loaded_find(object, search->bindings[i].name);
        if (symbol) {
            search->is_settled[i] = true;
            __atomic_store_n(&search->found[i], code_of(object, symbol), __ATOMIC_RELAXED);
        }
    }
    return true;
}

void binding_find_real(const Binding *bindings, size_t count, Code **real)
{
    Search search = {bindings, count, real};
    loaded_visit(find_in, &search);
    // If the runtime was loaded after libc, nothing follows it.
    loaded_visit(find_in, &search);
}

static bool find_first_malloc(const LoadedObject *object, void *context)
{
    ((Search *)context)->is_in_charge = is_runtime(object);
    return !loaded_find(object, "malloc");
}

static bool redirect_symbols(const LoadedObject *object, void *context)
{
    Search *search = context;
    bool is_allocator = is_other_allocator(object);
    search->has_other_allocator |= is_allocator;
    for (size_t i = 0; i < search->count; i++) {
        const Binding *binding = &search->bindings[i];
        Elf64_Sym *symbol = loaded_find(object, binding->name);
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            code_of(object, symbol) == search->real[i] && (binding->is_exported || is_allocator)) {
            loaded_write(object, &symbol->st_value, (uint64_t)binding->wrapper - object->base);
            search->is_taken[i] = true;
        }
    }
    return true;
}

// An allocator's calls to itself, and its own mappings, are not the program's.
static void rebind(const Search *search, const LoadedObject *object, Relocations relocations,
                   bool is_allocator)
{
    for (const Elf64_Rela *at = relocations.items; at < relocations.items + relocations.count;
         at++) {
        uint32_t type = ELF64_R_TYPE(at->r_info);
        if (type != RELOCATION_CALL && type != RELOCATION_ADDRESS && type != RELOCATION_WORD)
            continue;
        Code **slot = as_pointer(object->base + at->r_offset);
        const char *name = object->names + object->symbols[ELF64_R_SYM(at->r_info)].st_name;
        for (size_t i = 0; i < search->count && at->r_offset % sizeof *slot == 0; i++) {
            const Binding *binding = &search->bindings[i];
            if (search->is_taken[i] && (is_allocator || *slot == search->real[i]) &&
                strcmp(name, binding->name) == 0)
                loaded_write(object, slot,
                             (uint64_t)(is_allocator ? search->real[i] : binding->wrapper));
        }
    }
}

static bool rebind_slots(const LoadedObject *object, void *search)
{
    bool is_allocator = is_other_allocator(object);
    rebind(search, object, object->data, is_allocator);
    rebind(search, object, object->calls, is_allocator);
    return true;
}

void binding_take_over(const Binding *bindings, size_t count, Code *const *real)
{
    Search search = {bindings, count, .real = real};
    loaded_visit(find_first_malloc, &search);
    if (!search.is_in_charge)
        return;
    loaded_visit(redirect_symbols, &search);
    if (search.has_other_allocator)
        loaded_visit(rebind_slots, &search);
}

void binding_redirect_slots(const Binding *binding, Code *real)
{
    Search search = {binding, 1, .real = &real};
    loaded_visit(redirect_symbols, &search);
    loaded_visit(rebind_slots, &search);
}
