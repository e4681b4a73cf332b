/* Prints results for a person, when --json was not given. */
#ifndef ANIMA_CLI_RESULTS_H
#define ANIMA_CLI_RESULTS_H

#include <cjson/cJSON.h>

/* The first item of a member that is a list or an object. */
const cJSON *first_of(const cJSON *object, const char *key);

/* Ends a line with a list of texts, or of the names of objects. */
void print_names(const cJSON *first);

/* Prints any result, as an outline. */
void print_result(const cJSON *result);

void print_avatar(const cJSON *result);
void print_avatars(const cJSON *result);
void print_explanation(const cJSON *result);
void print_inputs(const cJSON *result);
void print_model(const cJSON *result);
void print_models(const cJSON *result);

/* These print only what may surprise the user, and often nothing. */
void print_count(const cJSON *result);
void print_listening(const cJSON *result);
void print_overridden(const cJSON *result);
void print_play(const cJSON *result);
void print_released(const cJSON *result);
void print_toggled(const cJSON *result);
void print_token(const cJSON *result);
void print_warnings(const cJSON *result);

#endif
