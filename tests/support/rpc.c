#include "tests/support/rpc.h"

#include "tests/support/quotes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void on_answer(void *target, const char *bytes, size_t size)
{
    rpc *client = target;
    client->answers++;
    anima_out_clear(&client->text);
    anima_out_raw(&client->text, bytes, size);
    cJSON_Delete(client->reply);
    client->reply = cJSON_ParseWithOpts(client->text.bytes, NULL, true);
    assert_true(size == 0 || client->reply);
}

static void on_event(void *context, const anima_event *event, const char *json, size_t size)
{
    (void)event;
    assert_true(cJSON_AddItemToArray(((rpc *)context)->events, cJSON_ParseWithLength(json, size)));
}

static void on_reload(void *context, const char *name, anima_pending *call)
{
    (void)name;
    ((rpc *)context)->reload = call;
}

rpc *rpc_open(uint64_t epoch)
{
    rpc *client = calloc(1, sizeof *client);
    if (!client)
        abort();
    anima_service_config config = {
        .world = {.rate = 60, .limits = ANIMA_DEFAULT_LIMITS},
        .epoch = epoch,
        .host = {.context = client, .on_event = on_event, .reload = on_reload}};
    anima_error err;
    anima_model *demo;
    client->events = cJSON_CreateArray();
    assert_int_equal(anima_service_new(&config, &client->service, &err), ANIMA_OK);
    assert_int_equal(anima_import_demo(&demo, &err), ANIMA_OK);
    assert_int_equal(anima_world_put_model(anima_service_world(client->service), demo, &err),
                     ANIMA_OK);
    anima_model_release(demo);
    client->caller =
        (anima_caller){anima_service_connect(client->service), true, on_answer, client};
    return client;
}

void rpc_close(rpc *client)
{
    anima_service_free(client->service);
    cJSON_Delete(client->reply);
    cJSON_Delete(client->events);
    anima_out_free(&client->text);
    free(client);
}

int rpc_setup(void **state)
{
    *state = rpc_open(0);
    rpc_command(*state, "avatar.spawn", "'model':'demo','idle':false,'blink':false,'breath':false");
    return 0;
}

int rpc_teardown(void **state)
{
    rpc_close(*state);
    return 0;
}

void rpc_send(rpc *client, const char *format, ...)
{
    char text[64 << 10];
    va_list args;
    va_start(args, format);
    assert_in_range(vsnprintf(text, sizeof text, format, args), 0, sizeof text - 1);
    va_end(args);
    cJSON_Delete(client->reply);
    client->reply = NULL;
    anima_service_receive(client->service, &client->caller, double_the_quotes(text), strlen(text));
}

void rpc_command(rpc *client, const char *method, const char *members)
{
    rpc_send(client, "{'method':'%s','params':{'avatar':'a'%s%s}}", method, *members ? "," : "",
             members);
    if (json_at(client->reply, "error"))
        fail_msg("%s: %s", method, client->text.bytes);
}

void rpc_step(rpc *client, int ticks)
{
    while (ticks-- > 0)
        anima_service_step(client->service);
}

const cJSON *json_at(const cJSON *json, const char *path)
{
    while (json && *path) {
        char step[64];
        int length = snprintf(step, sizeof step, "%.*s", (int)strcspn(path, "."), path);
        json = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)strtol(step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(json, step);
        path += length + (path[length] == '.');
    }
    return json;
}

void assert_json(const cJSON *json, const char *path, const char *expected)
{
    char text[1024];
    (void)snprintf(text, sizeof text, "%s", expected);
    cJSON *wanted = cJSON_Parse(double_the_quotes(text));
    bool same = cJSON_Compare(json_at(json, path), wanted, true);
    cJSON_Delete(wanted);
    if (!same)
        fail_msg("%s is not %s in %s", path, text, json ? cJSON_PrintUnformatted(json) : "nothing");
}

void assert_error(const rpc *client, const char *code, const char *words)
{
    const char *found = cJSON_GetStringValue(json_at(client->reply, "error.data.code"));
    const char *message = cJSON_GetStringValue(json_at(client->reply, "error.message"));
    if (!found || strcmp(found, code) != 0 || !strstr(message, words))
        fail_msg("expected %s with \"%s\", not %s", code, words, client->text.bytes);
}
