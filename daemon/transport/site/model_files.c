/* Serves /files/<avatar>/: the files that an avatar's model names, and no others. A request's path
 * only picks a row of the model's table of assets, and never reaches the disk.
 *
 * A renderer resolves references against the main file's address. So that "../" stays below
 * /files/<avatar>/, the main file is served inside as many stand-in folders as any reference
 * climbs. They also keep the names of the real folders private. */
#include "daemon/transport/site/internal.h"

#include "core/model/unicode.h"
#include "daemon/service/methods/description.h"

#include <stdlib.h>
#include <string.h>

#define STAND_IN "~/"
#define UP "../"

/* Nothing that a model's author wrote may run as one of our pages. */
static const char headers[] = "Content-Security-Policy: default-src 'none'; sandbox\r\n";

/* The world's thread fills in the members for one kind of response. */
typedef struct {
    anima_http_query query;
    enum { NOT_FOUND, LIST, ON_DISK, BUILT_IN } kind;
    anima_error error;
    anima_out list;
    anima_file_response *on_disk;
    anima_file built_in;
    const char *type;
    char *served; /* the path after the avatar's name */
    char path[];
} file_query;

/* Steps over `prefix` up to `most` times, and returns how many. */
static size_t skip(const char **path, const char *prefix, size_t most)
{
    size_t count = 0, length = strlen(prefix);
    for (; count < most && strncmp(*path, prefix, length) == 0; count++)
        *path += length;
    return count;
}

static size_t count_stand_ins(const anima_model *model)
{
    size_t most = 0;
    for (uint32_t i = 0; i < model->assets.count; i++) {
        const char *reference = model->assets.items[i].reference;
        size_t climbs = skip(&reference, UP, SIZE_MAX);
        most = climbs > most ? climbs : most;
    }
    return most;
}

static void write_served_path(anima_out *json, const char *key, const char *reference,
                              size_t stand_ins)
{
    anima_out path = {0};
    for (size_t i = skip(&reference, UP, SIZE_MAX); i < stand_ins; i++)
        anima_out_format(&path, STAND_IN);
    anima_out_format(&path, "%s", reference);
    json->failed |= path.failed;
    anima_out_text(json, key, path.bytes);
    anima_out_free(&path);
}

static void write_list(const anima_model *model, anima_out *json)
{
    size_t stand_ins = count_stand_ins(model);
    anima_out_object(json, NULL);
    anima_out_text(json, "format", anima_format_word(model->format));
    write_served_path(json, "main", model->assets.items[0].reference, stand_ins);
    anima_out_array(json, "files");
    for (uint32_t i = 0; i < model->assets.count; i++)
        write_served_path(json, NULL, model->assets.items[i].reference, stand_ins);
    anima_out_end_array(json);
    anima_out_end_object(json);
}

/* libwebsockets reads a bare + in a path as a space, and ; as &. */
static int fold(char c)
{
    return c == '+' ? ' ' : c == ';' ? '&' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_near(const char *known, const char *composed_name)
{
    anima_name_room room;
    known = anima_composed(known, &room);
    size_t at = 0;
    while (known[at] && fold(known[at]) == fold(composed_name[at]))
        at++;
    return !known[at] && !composed_name[at];
}

/* Returns the path of the asset referred to as `climbs` times "../" and then `name`, or NULL. */
static const char *find(const anima_model *model, size_t climbs, const char *name)
{
    anima_name_room room;
    const char *near = NULL, *composed = anima_composed(name, &room);
    for (uint32_t i = 0; i < model->assets.count; i++) {
        const anima_asset *asset = &model->assets.items[i];
        const char *known = asset->reference;
        if (skip(&known, UP, SIZE_MAX) != climbs)
            continue;
        if (strcmp(known, name) == 0)
            return asset->path;
        if (!near && is_near(known, composed))
            near = asset->path;
    }
    return near;
}

static void find_file(file_query *q, const anima_model *model, const anima_files *files)
{
    char *served = q->served;
    for (char *backslash = served; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    const char *name = served;
    size_t stand_ins = count_stand_ins(model);
    size_t climbs = stand_ins - skip(&name, STAND_IN, stand_ins);
    const char *path = find(model, climbs, name);
    if (!path)
        path = find(model, 0, served);

    anima_error_set(&q->error, ANIMA_NOT_FOUND, "the model names no file \"%s\"", served);
    q->type = path ? anima_media_type(path, false) : NULL;
    anima_files demo = anima_demo_source();
    if (path && model->path) {
        q->kind = ON_DISK;
        q->on_disk = anima_file_response_new(files, path, q->type, headers);
    } else if (path && anima_file_open(&demo, path, &q->built_in, &q->error) == ANIMA_OK) {
        q->kind = BUILT_IN;
    }
}

/* For an avatar on another node, this gives the local copy of the avatar's model. */
static anima_status find_model(const anima_engine *engine, const char *name,
                               const anima_model **model, anima_error *err)
{
    const anima_avatar *avatar = anima_world_find(engine->world, name);
    if (avatar) {
        *model = avatar->model;
        return ANIMA_OK;
    }
    const anima_directory *directory = anima_service_directory(engine->service);
    const char *wanted = directory->ops->model_of(directory, name);
    if (!wanted)
        return anima_fail(err, ANIMA_UNKNOWN_AVATAR, "unknown avatar \"%s\"", name);
    *model = anima_world_find_model(engine->world, wanted);
    if (*model)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_UNKNOWN_MODEL, "this node has no copy of the model \"%s\"",
                      wanted);
}

static void look_up(anima_http_query *query, const anima_engine *engine)
{
    file_query *q = (file_query *)query;
    const anima_model *model;
    if (find_model(engine, query->avatar, &model, &q->error) != ANIMA_OK)
        return;
    if (*q->served) {
        find_file(q, model, &engine->library.files);
    } else {
        q->kind = LIST;
        write_list(model, &q->list);
    }
}

static void respond(anima_http_query *query, anima_connection *connection)
{
    file_query *q = (file_query *)query;
    if (q->kind == LIST)
        anima_respond_json(connection, &q->list);
    else if (q->kind == ON_DISK)
        anima_respond_with_file(connection, q->on_disk);
    else if (q->kind == BUILT_IN)
        anima_respond_with_bytes(connection, q->built_in.bytes, (size_t)q->built_in.size, q->type,
                                 headers);
    else
        anima_respond_error(connection, 404, NULL, &q->error);
}

void anima_serve_model_file(anima_connection *connection)
{
    char buffer[ANIMA_MAX_HEADER_BYTES] = "";
    const char *path = anima_request_whole_subpath(connection, buffer);
    size_t size = strlen(path) + 1;
    file_query *q = malloc(sizeof *q + size);
    if (!q) {
        anima_respond_no_memory(connection);
        return;
    }
    *q = (file_query){{.avatar = q->path, .look_up = look_up, .respond = respond}};
    char *name = memcpy(q->path, path, size);
    q->served = name + strcspn(name, "/");
    if (*q->served)
        *q->served++ = '\0';
    for (char *space = name; (space = strchr(space, ' '));)
        *space = '+'; /* no avatar's name has a space */
    anima_http_ask(connection, &q->query);
}
