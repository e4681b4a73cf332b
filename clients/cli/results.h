/* How results read when JSON was not asked for. */
#ifndef ANIMA_CLI_RESULTS_H
#define ANIMA_CLI_RESULTS_H

#include <cjson/cJSON.h>

/* Suits any result. */
void print_result(const cJSON *result);

void print_avatar(const cJSON *result);
void print_avatars(const cJSON *result);
void print_explanation(const cJSON *result);
void print_inputs(const cJSON *result);
void print_model(const cJSON *result);
void print_models(const cJSON *result);

/* These say only what the user could not take for granted. */
void print_count(const cJSON *result);
void print_listening(const cJSON *result);
void print_overridden(const cJSON *result);
void print_play(const cJSON *result);
void print_released(const cJSON *result);
void print_toggled(const cJSON *result);
void print_token(const cJSON *result);

#endif
