// Obeys lines on its input and answers each, and tells of the signals that it gets.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../busy.h"

// Blocks this large are always sampled.
enum { BLOCK = 64 << 20 };
enum { FLOOD = 20000 }; // more blocks than a ring has room for

static void *volatile block;

static void tell(int number)
{
    char text[] = {'s', '0' + number / 10, '0' + number % 10, '\n'};
    write(1, text, sizeof text);
}

OUT_OF_LINE static void keep_block(void)
{
    block = malloc(BLOCK);
}

OUT_OF_LINE static void pass_block(void)
{
    void *volatile passing = malloc(BLOCK);
    free(passing);
    STAY_ON_STACK();
}

OUT_OF_LINE static void spin(void)
{
    BUSY(300);
}

// Each touch of a new page is exactly one fault.
OUT_OF_LINE static void fault(void)
{
    enum { PAGES = 2000, PAGE = 4096 };
    static volatile char pages[PAGES * PAGE] __attribute__((aligned(PAGE)));
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int page = 0; page < PAGES; page++) {
        pages[page * PAGE] = 1;
        usleep(300);
    }
}

int main(void)
{
    int told[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGRTMIN + 3};
    for (size_t i = 0; i < sizeof told / sizeof *told; i++)
        signal(told[i], tell);
    dprintf(1, "%d\n", getpid());
    for (char line[32]; fgets(line, sizeof line, stdin); dprintf(1, "done\n")) {
        if (strcmp(line, "keep\n") == 0)
            keep_block();
        else if (strcmp(line, "free\n") == 0)
            free(block);
        else if (strcmp(line, "pass\n") == 0)
            pass_block();
        else if (strcmp(line, "flood\n") == 0)
            for (int i = 0; i < FLOOD; i++)
                pass_block();
        else if (strcmp(line, "spin\n") == 0)
            spin();
        else if (strcmp(line, "fault\n") == 0)
            fault();
        else if (strcmp(line, "quit\n") == 0)
            break;
    }
    return 0;
}
