// The page: one HTML document that holds its styles and scripts, and in a file its data too.
#pragma once

#include <stdio.h>

#include "formats/web/answer.h"

// The page for a server, which answers data/NAME beside it.
void web_put_page(Buffer *out);

// The value of the Content-Security-Policy header to send with it.
void web_put_policy(Buffer *out);

// The page as one file that needs nothing else.
MUST_CHECK Error *web_write_file(FILE *stream, const WebSource *source);

typedef struct WebFile WebFile;

// Stores the answer to a request in the file. Keys are in alphabetical order, and no value is
// empty, as in requestText of data.js.
MUST_CHECK Error *web_file_put(WebFile *file, const char *name, const WebParameter *parameters,
                               Bytes answer);
