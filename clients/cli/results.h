/* How results read when JSON was not asked for. */
#ifndef ANIMA_CLI_RESULTS_H
#define ANIMA_CLI_RESULTS_H

#include <cjson/cJSON.h>

void print_result(const cJSON *result);
void print_play(const cJSON *result);
void print_overridden(const cJSON *result);

#endif
