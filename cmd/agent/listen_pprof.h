// The routes of Go's net/http/pprof.
#pragma once

#include "cmd/agent/listen_desk.h"

// `name` is what follows /debug/pprof/. Any thread may call this.
MUST_CHECK Error *listen_answer_pprof(Desk *desk, const char *name, const HttpRequest *request,
                                      HttpResponse *response);
