// One profile's page and its data, over HTTP. The page uses only relative URLs, so a server may
// mount it under any path that ends in a slash. Who may ask is the server's concern.
#pragma once

#include "cmd/input.h"
#include "disasm/disasm.h"
#include "net/server.h"

typedef struct Site Site;

// Reads the profile. The options must outlive the site, and serve no other meanwhile.
MUST_CHECK Error *site_open(InputOptions *options, Syntax syntax, Site **site);
void site_release(Site **pointer);

// `path` is what follows the mount point. Any thread may call this.
MUST_CHECK Error *site_answer(Site *site, const char *path, const HttpRequest *request,
                              HttpResponse *response);
