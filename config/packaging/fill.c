/* Copies a template from standard input to standard output, filling in the lines that it knows. */
#include "config/packaging/fill.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool fill(const filling *fillings, const char *line)
{
    for (; fillings->line; fillings++) {
        if (strcmp(line, fillings->line) == 0) {
            fillings->print();
            return true;
        }
    }
    return false;
}

int main(void)
{
    char line[BUFSIZ];
    while (fgets(line, sizeof line, stdin))
        if (!fill(man_fillings, line) && !fill(bash_fillings, line))
            fputs(line, stdout);
    return ferror(stdin) || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
