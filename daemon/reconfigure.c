/* Reloads the config file on SIGHUP. */
#include "daemon/reconfigure.h"

#include "core/base/names.h"
#include "core/import/files.h"
#include "daemon/config/update.h"
#include "daemon/platform/log.h"
#include "daemon/transport/security/policy.h"

#include <errno.h>
#include <sys/stat.h>

/* Reads the command line of `running`, and the file that it names, once more. Also fails for what
 * would stop a start, such as a missing folder of models. Free `fresh` whatever the outcome. */
static anima_status read_again(const anima_config *running, anima_config *fresh, anima_error *err)
{
    ANIMA_TRY(anima_config_init(fresh, err));
    ANIMA_TRY(anima_config_read_arguments(fresh, running->argument_count, running->arguments, err));
    for (uint32_t i = 0; i < fresh->models.count; i++) {
        struct stat status;
        if (stat(fresh->models.items[i], &status) != 0) {
            anima_fail_system(err, errno);
            return anima_error_within(err, "models: %s", fresh->models.items[i]);
        }
    }
    for (uint32_t i = 0; i < fresh->avatars.count; i++) {
        const anima_declared_avatar *avatar = &fresh->avatars.items[i];
        if (anima_check_avatar_name(avatar->name, err) != ANIMA_OK)
            return anima_error_within(err, "%s:%zu", fresh->file, avatar->line);
    }
    return ANIMA_OK;
}

/* Indexes by name the declared avatars that have been spawned. */
static bool index_spawned(const anima_config *config, const anima_unspawned_avatars *unspawned,
                          anima_names *spawned)
{
    for (uint32_t i = 0; i < config->avatars.count; i++)
        if (!anima_names_put(spawned, config->avatars.items[i].name, &config->avatars.items[i]))
            return false;
    for (uint32_t i = 0; i < unspawned->count; i++)
        anima_names_remove(spawned, unspawned->items[i]->name);
    return true;
}

/* A spawned avatar may be on air, so no edit of the file removes or alters it. */
static void list_unspawned(const anima_config *config, const anima_names *spawned,
                           anima_unspawned_avatars *unspawned)
{
    unspawned->count = 0;
    for (uint32_t i = 0; i < config->avatars.count; i++) {
        const anima_declared_avatar *avatar = &config->avatars.items[i];
        const anima_declared_avatar *before = anima_names_find(spawned, avatar->name);
        if (!before)
            unspawned->items[unspawned->count++] = avatar;
        else if (!anima_declared_avatars_equal(before, avatar))
            anima_log(
                ANIMA_LOG_WARNING,
                "%s:%zu: [avatar %s] has changed; to apply that, remove the avatar and restart",
                config->file, avatar->line, avatar->name);
    }
}

/* Does everything that can fail. Only the last step changes the running daemon. */
static anima_status prepare(const anima_config *config, anima_config *fresh, anima_library *library,
                            anima_unspawned_avatars *unspawned, anima_names *spawned,
                            anima_error *err)
{
    ANIMA_TRY(read_again(config, fresh, err));
    ANIMA_TRY(anima_security_check(fresh, err));
    if (!index_spawned(config, unspawned, spawned) ||
        !ANIMA_RESERVE(unspawned, fresh->avatars.count))
        return anima_no_memory(err);
    return anima_library_set_paths(library, fresh->models.items, fresh->models.count, err);
}

anima_status anima_reconfigure(anima_config *config, anima_config *latest, anima_library *library,
                               anima_unspawned_avatars *unspawned, anima_error *err)
{
    anima_config fresh;
    anima_names spawned = {0};
    anima_status status = prepare(config, &fresh, library, unspawned, &spawned, err);
    if (status == ANIMA_OK) {
        anima_log_set_level((anima_log_level)fresh.log_level);
        anima_config_update(config, &fresh);
        list_unspawned(config, &spawned, unspawned);
        anima_config_free(latest);
        *latest = fresh;
    } else {
        anima_config_free(&fresh);
    }
    anima_names_free(&spawned);
    return status;
}
