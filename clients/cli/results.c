#include "clients/cli/results.h"

#include "clients/c/rpc.h"
#include "clients/cli/outline.h"

void print_result(const cJSON *result)
{
    outline_object(stdout, result, (const char *const[]){"tick", "epoch", NULL});
}

void print_play(const cJSON *result)
{
    if (cJSON_IsFalse(cJSON_GetObjectItemCaseSensitive(result, "started")))
        puts("not started: a motion of the same or higher priority is playing");
    else
        printf("play %.0f\n", anima_member_number(result, "play", 0));
}

void print_overridden(const cJSON *result)
{
    if (cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(result, "overridden")) > 0)
        print_result(result);
}
