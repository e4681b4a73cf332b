/* `animactl watch`: checks the avatars' names, and chooses between bars and JSON lines. */
#include "clients/cli/watch.h"

#include "clients/cli/actions.h"
#include "clients/cli/terminal.h"

#include <math.h>
#include <string.h>

/* A stream would wait for a missing daemon or avatar, but a typo should be reported at once. */
static bool check(anima_client *client, const char *avatar, anima_client_error *err)
{
    bool is_pattern = strchr(avatar, '*') != NULL;
    anima_out params = {0};
    anima_out_object(&params, NULL);
    if (!is_pattern)
        anima_out_text(&params, "avatar", avatar);
    anima_out_end_object(&params);
    cJSON *result =
        fetch_result(client, AT_ONCE, is_pattern ? "server.ping" : "avatar.get", &params, err);
    bool found = result != NULL;
    cJSON_Delete(result);
    anima_out_free(&params);
    return found;
}

static bool add_avatar(anima_client *client, anima_out *list, const char *avatar,
                       anima_client_error *err)
{
    anima_out_raw(list, " ", list->size > 0);
    anima_out_raw(list, avatar, strlen(avatar));
    return list->failed ? anima_failure_no_memory(err) : check(client, avatar, err);
}

bool run_watch(anima_client *client, const cli_line *line, const char *params,
               anima_client_error *err)
{
    (void)params;
    anima_out list = {0};
    const cJSON *avatars = anima_json_get(line->params, "avatars");
    bool worked = avatars || add_avatar(client, &list, "*", err);
    for (const cJSON *avatar = avatars ? avatars->child : NULL; avatar; avatar = avatar->next)
        worked = worked && add_avatar(client, &list, avatar->valuestring, err);

    watch_request request = {list.bytes, anima_rpc_number(line->params, "rate", 0),
                             anima_rpc_number(line->params, "count", INFINITY)};
    bool bars = terminal_is_there() && !cli_switch(line, "json") && isinf(request.count);
    worked = worked && (bars ? watch_bars : watch_lines)(client, &request, err);
    anima_out_free(&list);
    return worked;
}
