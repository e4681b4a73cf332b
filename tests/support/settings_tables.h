/* Prints the manual's tables of settings, from the table that the daemon uses. */
#ifndef ANIMA_TESTS_SUPPORT_SETTINGS_TABLES_H
#define ANIMA_TESTS_SUPPORT_SETTINGS_TABLES_H

#include <stdio.h>

void print_settings_table(FILE *file); /* for docs/configuration.md */
void print_limits_table(FILE *file);   /* for docs/limits.md */

#endif
