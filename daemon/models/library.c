/* Loads models from their folders into the world, and keeps the list of those refused. */
#include "daemon/models/library.h"

#include "core/import/assets.h"
#include "core/import/path.h"
#include "core/model/unicode.h"
#include "daemon/platform/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Refusals ----------------------------------------------------------------------------------- */

static anima_refusal *find_refusal(const anima_library *library, const char *name)
{
    for (uint32_t i = 0; i < library->refusals.count; i++)
        if (anima_same_name(library->refusals.items[i].name, name))
            return &library->refusals.items[i];
    return NULL;
}

static void forget_refusal(anima_library *library, const char *name)
{
    anima_refusal *refusal = find_refusal(library, name);
    if (!refusal)
        return;
    free(refusal->name);
    ANIMA_REMOVE(&library->refusals, (size_t)(refusal - library->refusals.items));
}

static void forget_refusals(anima_library *library)
{
    while (library->refusals.count > 0)
        free(library->refusals.items[--library->refusals.count].name);
}

static void refuse(anima_library *library, const char *name, const anima_error *cause)
{
    anima_log(ANIMA_LOG_WARNING, "model \"%s\" is refused: %s", name, cause->message);
    char *copy = ANIMA_RESERVE(&library->refusals, 1) ? strdup(name) : NULL;
    if (copy)
        library->refusals.items[library->refusals.count++] = (anima_refusal){copy, *cause};
}

const char *anima_library_refusal(const anima_library *library, const char *name)
{
    const char *own_name = library->aliases ? anima_names_find(library->aliases, name) : NULL;
    const anima_refusal *refusal = find_refusal(library, own_name ? own_name : name);
    return refusal ? refusal->cause.message : NULL;
}

void anima_library_write_refusals(const anima_library *library, anima_out *out)
{
    anima_out_array(out, "refused");
    for (uint32_t i = 0; i < library->refusals.count; i++) {
        anima_out_object(out, NULL);
        anima_out_text(out, "model", library->refusals.items[i].name);
        anima_out_text(out, "error", library->refusals.items[i].cause.message);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

/* One model ---------------------------------------------------------------------------------- */

static void read_model(const anima_library *library, anima_loaded_model *loaded)
{
    const anima_found_model *found = &loaded->found;
    if (found->fault)
        anima_error_set(&loaded->error, ANIMA_BAD_FILE, "%s: %s", found->below, found->fault);
    else if (found->path)
        anima_import_model(&library->files, found->path, found->name, &loaded->model,
                           &loaded->error);
    else
        anima_import_demo(&loaded->model, &loaded->error);
    if (found->path && loaded->model && library->digests_assets)
        anima_assets_digest(loaded->model, &library->files);
}

/* Puts the model in the world, and releases loaded->model. On failure, loaded->error says why. */
static bool put_model(anima_library *library, anima_loaded_model *loaded)
{
    const char *name = loaded->found.name;
    anima_model *model = loaded->model;
    bool taken =
        model && anima_service_put_model(library->service, model, &loaded->error) == ANIMA_OK;
    forget_refusal(library, name);
    if (!taken)
        refuse(library, name, &loaded->error);
    else if (model->warnings.count > 0)
        anima_log(ANIMA_LOG_INFO, "model \"%s\" has %u warning(s); `animad check` lists them", name,
                  model->warnings.count);
    anima_model_release(model);
    loaded->model = NULL;
    return taken;
}

void anima_library_load_file(anima_library *library, const anima_found_model *found)
{
    anima_loaded_model loaded = {.found = *found};
    read_model(library, &loaded);
    put_model(library, &loaded);
}

/* The library -------------------------------------------------------------------------------- */

static void take_next_paths(anima_library *library)
{
    library->paths = library->next_paths;
    library->files = library->next_files;
}

static const char *root_of(anima_arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return path;
    return anima_arena_format(arena, "%.*s.", (int)anima_path_folder_length(path), path);
}

anima_status anima_library_open(anima_library *library, anima_service *service,
                                const char *const *paths, size_t path_count, anima_error *err)
{
    *library = (anima_library){.service = service, .world = anima_service_world(service)};
    library->registry.built_in = ANIMA_DEMO_MODEL;
    ANIMA_TRY(anima_library_set_paths(library, paths, path_count, err));
    take_next_paths(library);
    anima_library_load_file(library, &(anima_found_model){.name = ANIMA_DEMO_MODEL});
    return ANIMA_OK;
}

/* Earlier paths stay in the arena, since another thread may be reading them. */
anima_status anima_library_set_paths(anima_library *library, const char *const *paths,
                                     size_t path_count, anima_error *err)
{
    bool same = library->next_paths && library->next_files.root_count == path_count;
    for (size_t i = 0; same && i < path_count; i++)
        same = strcmp(library->next_paths[i], paths[i]) == 0;
    if (same)
        return ANIMA_OK;
    const char **copies = ANIMA_NEW(&library->arena, const char *, path_count);
    const char **roots = ANIMA_NEW(&library->arena, const char *, path_count);
    if (!copies || !roots)
        return anima_no_memory(err);
    for (size_t i = 0; i < path_count; i++) {
        copies[i] = anima_arena_text(&library->arena, paths[i]);
        roots[i] = copies[i] ? root_of(&library->arena, copies[i]) : NULL;
        if (!roots[i])
            return anima_no_memory(err);
    }
    library->next_paths = copies;
    library->next_files = (anima_files){.roots = roots, .root_count = path_count};
    return ANIMA_OK;
}

void anima_library_close(anima_library *library)
{
    forget_refusals(library);
    free(library->refusals.items);
    anima_registry_free(&library->registry);
    anima_catalog_free(&library->catalog);
    anima_arena_free(&library->arena);
}

anima_status anima_library_search(anima_library *library, anima_catalog *catalog, anima_error *err)
{
    ANIMA_TRY(anima_registry_search(&library->registry, library->paths, library->files.root_count,
                                    catalog, err));
    for (uint32_t i = 0; i < catalog->warnings.count; i++)
        anima_log(ANIMA_LOG_WARNING, "%s", catalog->warnings.items[i]);
    return ANIMA_OK;
}

void anima_library_use_aliases(anima_library *library, const anima_catalog *catalog)
{
    library->aliases = &catalog->aliases;
    anima_world_use_model_aliases(library->world, library->aliases);
}

/* Loads -------------------------------------------------------------------------------------- */

void anima_load_begin(anima_load *load, anima_library *library, const char *name)
{
    take_next_paths(library);
    *load = (anima_load){.library = library};
    if (!name)
        return;
    const anima_model *known = anima_world_find_model(library->world, name);
    bool has_path = known && known->path;
    load->wanted.name = anima_arena_text(&load->arena, known ? known->name : name);
    load->wanted.path = has_path ? anima_arena_text(&load->arena, known->path) : NULL;
    if (!load->wanted.name || (has_path && !load->wanted.path))
        anima_error_set(&load->error, ANIMA_NO_MEMORY, "out of memory");
}

static anima_status read_found(anima_load *load, const anima_found_model *found)
{
    if (load->cancelled)
        return anima_fail(&load->error, ANIMA_UNAVAILABLE, "the daemon is stopping");
    if (!ANIMA_RESERVE(&load->models, 1))
        return anima_no_memory(&load->error);
    anima_loaded_model *loaded = &load->models.items[load->models.count++];
    *loaded = (anima_loaded_model){.found = *found};
    read_model(load->library, loaded);
    return ANIMA_OK;
}

static anima_status search(anima_load *load)
{
    ANIMA_TRY(anima_library_search(load->library, &load->catalog, &load->error));
    load->searched = true;
    return ANIMA_OK;
}

static anima_status read_all(anima_load *load)
{
    ANIMA_TRY(search(load));
    for (uint32_t i = 0; i < load->catalog.models.count; i++)
        ANIMA_TRY(read_found(load, &load->catalog.models.items[i]));
    for (uint32_t i = 0; i < load->catalog.unusable.count; i++)
        ANIMA_TRY(read_found(load, &load->catalog.unusable.items[i]));
    return ANIMA_OK;
}

/* Searches only if the model is new, or its file is no longer where it was. */
static anima_status read_wanted(anima_load *load)
{
    const anima_found_model *wanted = &load->wanted;
    if (strcmp(wanted->name, ANIMA_DEMO_MODEL) == 0 ||
        (wanted->path && anima_files_contain(&load->library->files, wanted->path)))
        return read_found(load, wanted);

    ANIMA_TRY(search(load));
    const anima_found_model *found = anima_catalog_lookup(&load->catalog, wanted->name);
    if (found || wanted->path)
        return read_found(load, found ? found : wanted);
    anima_suggestion suggestion = {.wanted = wanted->name};
    anima_suggest(&suggestion, ANIMA_DEMO_MODEL);
    anima_suggest_from(&suggestion, &load->catalog.by_name);
    return anima_fail_unknown(&load->error, ANIMA_UNKNOWN_MODEL, "model", &suggestion);
}

void anima_load_read(anima_load *load)
{
    if (load->error.code == ANIMA_OK)
        load->error.code = load->wanted.name ? read_wanted(load) : read_all(load);
}

/* A model whose file has gone stays for as long as it has avatars. */
static void drop_vanished(const anima_load *load, anima_out *result)
{
    anima_world *world = load->library->world;
    anima_model *model;
    for (size_t i = 0; (model = anima_world_model_at(world, i));) {
        anima_error in_use;
        anima_model_retain(model);
        if (model->path && !anima_names_find_exact(&load->catalog.by_name, model->name) &&
            anima_service_drop_model(load->library->service, model, &in_use) == ANIMA_OK)
            anima_out_text(result, NULL, model->name);
        else
            i++;
        anima_model_release(model);
    }
}

static anima_status apply(anima_load *load, anima_out *result, anima_error *err)
{
    bool all = !load->wanted.name;
    if (all)
        forget_refusals(load->library);
    anima_out_object(result, NULL);
    anima_out_array(result, "loaded");
    for (uint32_t i = 0; i < load->models.count; i++) {
        anima_loaded_model *loaded = &load->models.items[i];
        if (put_model(load->library, loaded)) {
            anima_out_text(result, NULL, loaded->found.name);
        } else if (!all) {
            *err = loaded->error;
            return anima_error_within(err, "model \"%s\"", loaded->found.name);
        }
    }
    anima_out_end_array(result);
    anima_out_array(result, "removed");
    if (all)
        drop_vanished(load, result);
    anima_out_end_array(result);
    anima_library_write_refusals(load->library, result);
    anima_out_end_object(result);
    return result->failed ? anima_no_memory(err) : ANIMA_OK;
}

anima_status anima_load_end(anima_load *load, anima_out *result, anima_error *err)
{
    *err = load->error;
    anima_status status = err->code == ANIMA_OK ? apply(load, result, err) : err->code;
    for (uint32_t i = 0; i < load->models.count; i++)
        anima_model_release(load->models.items[i].model);
    free(load->models.items);
    anima_library *library = load->library;
    anima_catalog_free(load->searched ? &library->catalog : &load->catalog);
    if (load->searched) {
        library->catalog = load->catalog;
        anima_library_use_aliases(library, &library->catalog);
    }
    anima_arena_free(&load->arena);
    return status;
}

anima_status anima_library_load(anima_library *library, const char *name, anima_out *result,
                                anima_error *err)
{
    anima_load load;
    anima_load_begin(&load, library, name);
    anima_load_read(&load);
    return anima_load_end(&load, result, err);
}

anima_status anima_visit_model_names(const cJSON *json, anima_model_name_visitor *visit,
                                     void *context, anima_error *err)
{
    if (cJSON_IsString(json) && json->string &&
        (strcmp(json->string, "model") == 0 || strcmp(json->string, "from") == 0))
        return visit(context, json->valuestring, err);
    for (const cJSON *child = json->child; child; child = child->next)
        ANIMA_TRY(anima_visit_model_names(child, visit, context, err));
    return ANIMA_OK;
}
