// libFuzzer's entry points. One program holds all targets, and $FUZZ_TARGET names the one to run.
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>

#include "base/hash_index.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutator.h"

typedef struct {
    const char *name;
    FuzzTarget *run;
    Framing framing;
} Target;

static const Target targets[] = {
    {"trace", fuzz_trace, FRAMED_AS_TRACE},
    {"folder", fuzz_folder, FRAMED_AS_TRACE},
    {"file", fuzz_file},
    {"pprof", fuzz_pprof, FRAMED_AS_PROTOBUF},
    {"gperftools", fuzz_gperftools},
    {"folded", fuzz_folded, FRAMED_AS_TEXT},
    {"perf-script", fuzz_perf_script, FRAMED_AS_TEXT},
    {"perf-map", fuzz_perf_map, FRAMED_AS_TEXT},
    {"jitdump", fuzz_jitdump},
    {"gopclntab", fuzz_names},
    {"elf", fuzz_names},
    {"unwind", fuzz_unwind},
    {"planner", fuzz_planner},
    {"rings", fuzz_rings, FRAMED_AS_STEPS},
    {"toml", fuzz_toml},
    {"kallsyms", fuzz_kallsyms},
    {"words", fuzz_words, FRAMED_AS_TEXT},
};

static const Target *target;
static uint64_t run_count, digest;
static bool is_past_seeds;

// libFuzzer keeps only inputs that count somewhere. Each seed counts here, so that code without
// counters of its own can be fuzzed too.
__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t seed_counters[4096];

__attribute__((destructor)) static void write_digest(void)
{
    FILE *file = getenv("FUZZ_DIGEST") ? fopen(getenv("FUZZ_DIGEST"), "w") : NULL;
    if (!file)
        return;
    fprintf(file, "%016" PRIx64, digest);
    fclose(file);
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const char *name = getenv("FUZZ_TARGET");
    for (target = targets; name && target < targets + COUNT_OF(targets); target++)
        if (strcmp(target->name, name) == 0)
            return 0;
    fputs("FUZZ_TARGET names no target; see tests/fuzz/README.md\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!is_past_seeds)
        seed_counters[run_count++ % COUNT_OF(seed_counters)] = 1;
    digest = digest * 31 + hash_bytes(data, size);
    error_free(target->run((Bytes){data, size}));
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    is_past_seeds = true;
    return mutate(target->framing, data, size, room, seed);
}
