/* `animactl nodes` and `animactl drain`. */
#include "clients/cli/actions.h"

#include "clients/cli/outline.h"
#include "clients/cli/results.h"
#include "clients/cli/text.h"

#include <math.h>
#include <string.h>
#include <uv.h>

enum { POLL_MS = 50 };

/* Seconds. */
static const double DEFAULT_TIMEOUT = 30;
static const double REPORT_EVERY = 1;

static bool is_set(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(anima_json_get(object, key));
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

/* Nodes --------------------------------------------------------------------------------------- */

static void add_address(cJSON *row, const cJSON *node, const char *key)
{
    const char *address = anima_json_text(node, key, "");
    cJSON_AddStringToObject(row, key, *address ? address : "-");
}

static void print_table(const cJSON *status)
{
    cJSON *rows = cJSON_CreateArray();
    for (const cJSON *node = first_of(status, "nodes"); node; node = node->next) {
        cJSON *row = cJSON_AddObjectToObject(rows, "");
        double avatars = anima_rpc_number(node, "avatars", 0);
        double capacity = anima_rpc_number(node, "capacity", 0);
        const char *state = is_set(node, "relay")      ? "relay"
                            : is_set(node, "draining") ? (avatars > 0 ? "draining" : "drained")
                            : avatars >= capacity      ? "full"
                                                       : "ready";
        cJSON_AddStringToObject(row, "node", anima_json_text(node, "name", "?"));
        cJSON_AddStringToObject(row, "state", state);
        cJSON_AddNumberToObject(row, "avatars", avatars);
        cJSON_AddNumberToObject(row, "capacity", capacity);
        add_address(row, node, "control");
        add_address(row, node, "http");
    }
    outline_table(stdout, rows, 0);
    cJSON_Delete(rows);
}

static void warn_of_copies(const cJSON *differing)
{
    TEXT_LINE(stdout, "warning: the copies of the model \"",
              anima_json_text(differing, "model", "?"), "\" differ:");
    for (const cJSON *copy = first_of(differing, "copies"); copy; copy = copy->next) {
        fputs("  ", stdout);
        text_print(stdout, anima_json_text(copy, "digest", "?"));
        fputs(" on ", stdout);
        print_names(first_of(copy, "nodes"));
    }
}

void print_nodes(const cJSON *result)
{
    print_table(result);
    if (!cJSON_HasObjectItem(result, "nodes"))
        puts("only a token for all avatars is shown the nodes");
    if (!is_set(result, "connected"))
        TEXT_LINE(stdout, "warning: ", anima_json_text(result, "node", "this node"),
                  " cannot reach NATS, so this is only what it last knew: ",
                  anima_json_text(result, "trouble", "see its log"));
    double orphans = anima_rpc_number(result, "orphans", 0);
    if (orphans > 0)
        printf("warning: %.0f avatar%s waiting for a node with room and the model\n", orphans,
               orphans == 1 ? " is" : "s are");
    for (const cJSON *model = first_of(result, "differing"); model; model = model->next)
        warn_of_copies(model);
}

/* Draining ------------------------------------------------------------------------------------ */

typedef struct {
    bool connected, present, draining;
    double avatars, orphans;
} drain_status;

static bool read_drain_status(anima_client *client, const char *name, drain_status *seen,
                              anima_client_error *err)
{
    cJSON *status = fetch_result(client, AT_ONCE, "cluster.status", NULL, err);
    if (!status)
        return false;
    const cJSON *node = first_of(status, "nodes");
    while (node && strcmp(anima_json_text(node, "name", ""), name) != 0)
        node = node->next;
    *seen = (drain_status){is_set(status, "connected"), node != NULL, is_set(node, "draining"),
                           anima_rpc_number(node, "avatars", 0),
                           anima_rpc_number(status, "orphans", 0)};
    cJSON_Delete(status);
    return true;
}

static void report(const cli_line *line, const char *name, double avatars)
{
    if (cli_switch(line, "json"))
        return;
    text_print(stdout, name);
    if (avatars > 0)
        printf(" has %.0f avatar%s to move\n", avatars, plural(avatars));
    else
        puts(" is empty");
    fflush(stdout);
}

static bool explain_stall(const char *name, const drain_status *seen, anima_client_error *err)
{
    if (!seen->present)
        return anima_failure(err, "stalled", "%s has left the cluster, which has %.0f orphan%s",
                             name, seen->orphans, plural(seen->orphans));
    const char *reason = !seen->connected  ? "NATS cannot be reached"
                         : !seen->draining ? "the drain was undone"
                                           : "no other node has both room and the model";
    return anima_failure(err, "stalled", "%s still has %.0f avatar%s: %s", name, seen->avatars,
                         plural(seen->avatars), reason);
}

static bool await_empty(anima_client *client, const cli_line *line, anima_client_error *err)
{
    const char *name = anima_json_text(line->params, "node", "");
    double timeout = anima_rpc_number(line->globals, "timeout", DEFAULT_TIMEOUT);
    double fewest = INFINITY, moved_at = anima_monotonic_seconds();
    double reported = 0, reported_at = -INFINITY;
    bool began = false; /* the node that we ask may hear of the drain a moment after its reply */
    for (drain_status seen; read_drain_status(client, name, &seen, err); uv_sleep(POLL_MS)) {
        double now = anima_monotonic_seconds();
        if (seen.present ? seen.avatars == 0 : seen.orphans == 0) {
            report(line, name, 0);
            return true;
        }
        if (seen.present && seen.avatars < fewest) {
            fewest = seen.avatars;
            moved_at = now;
        }
        if (now - moved_at > timeout || (began && seen.present && !seen.draining))
            return explain_stall(name, &seen, err);
        began |= seen.draining;
        if (seen.present && seen.avatars != reported && now - reported_at >= REPORT_EVERY) {
            report(line, name, reported = seen.avatars);
            reported_at = now;
        }
    }
    return false;
}

bool run_drain(anima_client *client, const cli_line *line, const char *params,
               anima_client_error *err)
{
    char *result = anima_client_call(client, line->method, params, err);
    if (!result || is_set(line->params, "undo") || await_empty(client, line, err))
        return show_result(line, result, err);
    anima_client_free(result);
    return false;
}
