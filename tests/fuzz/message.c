/* Each line of the input is a message, with a tick after it. Every message must be answered exactly
 * once, and everything that comes out must be strict JSON. */
#include "daemon/service/service.h"
#include "protocol/json_in.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void require_json(const char *bytes, size_t size)
{
    anima_arena arena = {0};
    anima_error err;
    const cJSON *json;
    require(anima_read_json(bytes, size, 64, &arena, &json, &err) == ANIMA_OK);
    anima_arena_free(&arena);
}

static void on_answer(void *unanswered, const char *bytes, size_t size)
{
    *(int *)unanswered -= 1;
    if (size > 0)
        require_json(bytes, size);
}

static void on_event(void *context, const anima_event *event, const char *json, size_t size)
{
    (void)context;
    (void)event;
    require_json(json, size);
}

static anima_service *open_service(void)
{
    static const char spawn[] =
        "{\"method\":\"avatar.spawn\",\"params\":{\"avatar\":\"a\",\"model\":\"demo\"}}";
    static anima_model *demo;
    anima_service_config config = {.world = {.rate = 20, .limits = ANIMA_DEFAULT_LIMITS},
                                   .host = {.on_event = on_event}};
    anima_service *service;
    anima_error err;
    require(demo || anima_import_demo(&demo, &err) == ANIMA_OK);
    require(anima_service_new(&config, &service, &err) == ANIMA_OK);
    require(anima_world_put_model(anima_service_world(service), demo, &err) == ANIMA_OK);
    anima_service_receive(service, &(anima_caller){0}, spawn, strlen(spawn));
    return service;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    anima_service *service = open_service();
    int unanswered = 0;
    anima_caller caller = {anima_service_connect(service), size % 2, on_answer, &unanswered};
    for (size_t at = 0, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end ? (size_t)(end - data) - at : size - at;
        unanswered++;
        anima_service_receive(service, &caller, (const char *)data + at, length);
        anima_service_step(service);
    }
    require(unanswered == 0);
    anima_service_disconnect(service, caller.connection);
    anima_service_step(service);
    anima_service_free(service);
    return 0;
}
