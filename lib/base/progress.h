// How slow work tells its caller how far it is.
#pragma once

// `percent` is negative where it cannot be told.
typedef void ProgressReport(void *context, const char *activity, double percent);
