// Reads all of an object's code, to learn where a jump may be put and where not.
#pragma once

#include "object/layout.h"

// A call, or a jump, through an import's slot.
typedef struct {
    uint64_t address;
    uint32_t import; // in the layout
    uint8_t size;
    bool is_call;
} ImportSite;

// A direct call or jump from one function to the start of another.
typedef struct {
    uint64_t target, address;
    uint8_t size;
    bool has_wide_distance;
} Transfer;

typedef struct {
    bool is_undecodable, loops_to_start, calls_into_itself, reads_return_address;
    bool takes_label, jumps_indirectly;
} FunctionFacts;

typedef void SurveyPulse(void *context);

// Set the first four; the rest is zeroed.
typedef struct {
    Object *object;
    const Layout *layout;
    SurveyPulse *pulse; // called now and then, since this may take seconds
    void *pulse_context;

    uint64_t low, high;          // of the code
    VECTOR(uint8_t) marks;       // by address
    VECTOR(FunctionFacts) facts; // by function; of those with one start, only the first's is set
    VECTOR(ImportSite) import_sites;
    VECTOR(Transfer) transfers;
    Addresses tables; // all that the code refers to outside itself
} Survey;

enum {
    MARK_JUMPED_TO = 1, // by anything at all
    MARK_CALLED = 2,    // or its address is taken
    MARK_START = 4,
};

MUST_CHECK Error *survey_run(Survey *survey);
void survey_free(Survey *survey);

static inline uint8_t survey_marks(const Survey *survey, uint64_t address)
{
    return address - survey->low < survey->marks.count ? survey->marks.items[address - survey->low]
                                                       : 0;
}
