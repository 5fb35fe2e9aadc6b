// Works out what values to take of each traced function: a signature for the trace, and a recipe
// for the runtime, whose steps are the signature's fields that need a value.
#pragma once

#include "capture/call_plan.h"
#include "object/prototypes.h"

typedef struct {
    uint32_t image;
    Prototypes *prototypes; // NULL if it has none
} ImagePrototypes;

// For one module. Zeroed but for `planner`.
typedef struct {
    const Planner *planner;
    TABLE(ImagePrototypes) images;
    ValueSpecs specs;
    Buffer signature, enumerators, constant;
    Recipe recipe;
} ValuePlanner;

void value_planner_free(ValuePlanner *values);

// The bytes are good until the next plan, and empty where there is nothing to show or to take.
typedef struct {
    Bytes signature, recipe;
    uint8_t result_kind;
} ValuePlan;

// `function` lies in `image`; for a library call both are NULL.
MUST_CHECK Error *value_plan_make(ValuePlanner *values, const Candidate *candidate, Image *image,
                                  const LayoutFunction *function, ValuePlan *plan);
