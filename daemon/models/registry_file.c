/* Reads and writes the registry's JSON file. */
#include "daemon/models/registry_file.h"

#include "core/base/json_fields.h"
#include "core/import/json.h"
#include "daemon/platform/secret_file.h"

#include <string.h>

#define FORMAT "anima-model-names"
enum { VERSION = 1, MAX_BYTES = 256 << 20 };

static const char *const key_words[ANIMA_FILE_KEYS] = {
    [ANIMA_KEY_PATH] = "path",   [ANIMA_KEY_INODE] = "inode", [ANIMA_KEY_FOLDER] = "in_folder",
    [ANIMA_KEY_BELOW] = "below", [ANIMA_KEY_STAMP] = "stamp",
};

bool anima_given_names_add(anima_given_names *given, const anima_given_name *entry)
{
    anima_given_name copy = {.name = anima_arena_text(&given->arena, entry->name)};
    bool fits = copy.name != NULL;
    for (anima_file_key key = 0; fits && key < ANIMA_FILE_KEYS; key++) {
        copy.keys[key] = anima_arena_text(&given->arena, entry->keys[key]);
        fits = copy.keys[key] != NULL;
    }
    return fits && ANIMA_APPEND(&given->names, copy);
}

static anima_status read_entry(anima_given_names *given, anima_names *seen, const cJSON *item,
                               anima_error *err)
{
    anima_given_name entry = {.name = anima_json_text(item, "name", "")};
    if (!*entry.name || strcmp(entry.name, ANIMA_DEMO_MODEL) == 0 ||
        anima_names_find(seen, entry.name))
        return anima_fail(err, ANIMA_BAD_FILE, "models[%u] needs a name of its own",
                          given->names.count);
    for (anima_file_key key = 0; key < ANIMA_FILE_KEYS; key++)
        entry.keys[key] = anima_json_text(item, key_words[key], "");
    return anima_names_put(seen, entry.name, item) && anima_given_names_add(given, &entry)
               ? ANIMA_OK
               : anima_no_memory(err);
}

anima_status anima_registry_read(anima_registry *registry, const cJSON *document, anima_error *err)
{
    double version = cJSON_GetNumberValue(anima_json_get(document, "version"));
    const cJSON *models = anima_json_get(document, "models");
    if (version > VERSION)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "version %g is from a newer Anima; this one reads up to version %d",
                          version, VERSION);
    if (strcmp(anima_json_text(document, "format", ""), FORMAT) != 0 || version != VERSION ||
        !cJSON_IsArray(models))
        return anima_fail(err, ANIMA_BAD_FILE, "it is not a list of models' names");
    anima_names seen = {0};
    anima_status status = ANIMA_OK;
    for (const cJSON *item = models->child; status == ANIMA_OK && item; item = item->next)
        status = read_entry(&registry->given, &seen, item, err);
    anima_names_free(&seen);
    return status;
}

anima_status anima_registry_open(anima_registry *registry, const char *folder, const char *name,
                                 bool saves, bool *existed, anima_error *err)
{
    const char *path = anima_arena_format(&registry->arena, "%s/%s", folder, name);
    if (!path)
        return anima_no_memory(err);
    anima_files anywhere = {.roots = (const char *[]){"/"}, .root_count = 1};
    *existed = anima_files_contain(&anywhere, path);
    cJSON *document = NULL;
    anima_status status =
        *existed ? anima_json_load(&anywhere, path, MAX_BYTES, &document, err) : ANIMA_OK;
    if (document)
        status = anima_registry_read(registry, document, err);
    cJSON_Delete(document);
    if (status != ANIMA_OK)
        return anima_error_within(err, "%s (mend it, or delete it to name the models afresh)",
                                  path);
    registry->file = saves ? path : NULL;
    return ANIMA_OK;
}

/* A line for each name, so that one is easy to find and to delete. */
static void write_names(const anima_given_names *given, anima_out *out)
{
    anima_out_format(out, "{\"format\":\"" FORMAT "\",\"version\":%d,\"models\":[", VERSION);
    for (uint32_t i = 0; i < given->names.count; i++) {
        anima_out_format(out, "%s\n", i > 0 ? "," : "");
        out->needs_comma = false;
        anima_out_object(out, NULL);
        anima_out_text(out, "name", given->names.items[i].name);
        for (anima_file_key key = 0; key < ANIMA_FILE_KEYS; key++)
            anima_out_text(out, key_words[key], given->names.items[i].keys[key]);
        anima_out_end_object(out);
    }
    anima_out_format(out, "\n]}");
}

anima_status anima_registry_save(anima_registry *registry, anima_error *err)
{
    if (!registry->file || registry->given.names.count == 0)
        return ANIMA_OK;
    anima_out text = {0};
    write_names(&registry->given, &text);
    anima_status status = text.failed ? anima_no_memory(err) : ANIMA_OK;
    uint64_t hash = text.failed ? 0 : anima_name_hash(text.bytes);
    if (status == ANIMA_OK && hash != registry->file_hash)
        status = anima_write_secret(registry->file, text.bytes, err);
    if (status == ANIMA_OK)
        registry->file_hash = hash;
    anima_out_free(&text);
    return status;
}
