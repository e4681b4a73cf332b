#include "daemon/service/table/method.h"

#include "core/base/json_fields.h"

anima_call anima_new_call(const anima_modules *modules, anima_arena *arena, anima_out *out,
                          anima_error *err)
{
    return (anima_call){.modules = modules,
                        .world = modules->env->world,
                        .limits = &modules->env->limits,
                        .arena = arena,
                        .tick = anima_world_tick(modules->env->world),
                        .out = out,
                        .err = err};
}

const char *anima_avatar_in(const cJSON *params)
{
    /* An import may leave the name to its document. */
    const cJSON *holder =
        anima_json_get(params, "avatar") ? params : anima_json_get(params, "document");
    return anima_json_text(holder, "avatar", "");
}

const char *anima_call_avatar_name(const anima_call *call)
{
    return anima_avatar_in(call->args.json);
}
