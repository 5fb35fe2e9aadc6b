// The web view of the latest windows.
//
// A page knows functions and threads by number, so all its requests must be answered from the same
// windows. Loading it therefore pins the latest ones, under a path of their own.
#pragma once

#include "cmd/agent/listen_desk.h"

typedef struct WebView WebView;

MUST_CHECK Error *web_view_open(Desk *desk, WebView **view);
void web_view_release(WebView **pointer);

// Takes over the window's descriptor. `recorder` tells one worker's windows from the next one's.
MUST_CHECK Error *web_view_add(WebView *view, Window window, uint32_t recorder);

// Frees what nobody has asked for lately. Call it every few seconds.
void web_view_tidy(WebView *view);

// Any thread may call this.
MUST_CHECK Error *web_view_answer(WebView *view, const HttpRequest *request,
                                  HttpResponse *response);
