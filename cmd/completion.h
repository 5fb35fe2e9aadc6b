// What the scripts in cmd/shell/ ask of dprof when the user presses Tab.
//
// Standard input has the words after the program's name, up to the cursor, each ending in NUL.
// They are not arguments since they may hold secrets. The answer is in lines:
//
//   1.   "words", or what the shell is to list: "files", "folders", "pids", "users" or "command"
//   2.   the start of the last word that stays as it is, such as "--input="; for "command", the
//        number of words before that command
//   3... for "words": what may follow that start, then a tab and a description, if there is one
#pragma once

#include "cmd/command.h"

#define COMPLETION_COMMAND "--complete"

MUST_CHECK Error *completion_answer(const Command *const *commands, size_t count);
