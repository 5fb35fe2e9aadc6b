// Changes the code of loaded objects as the recorder has planned.
#pragma once

// Once the session is joined. It also sees to objects that are loaded later, if any may be wanted.
void patches_begin(void);
