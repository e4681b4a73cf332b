/* The methods that spawn and remove an avatar. */
#include "daemon/service/state/avatar_charges.h"
#include "daemon/service/table/method.h"

static const anima_field spawn_fields[] = {
    {"avatar", &anima_avatar_name_type,
     "Its name: any text without spaces, control characters, `/` or `*`.", .required = true},
    {"model", &anima_model_type, "What it is made of.", .required = true},
    {"seed", &anima_integer_type,
     "Seeds its blinks and its picks from groups. If left out, its name does.",
     ANIMA_RANGE(-ANIMA_MAX_INTEGER, ANIMA_MAX_INTEGER)},
    {"idle", &anima_flag_type,
     "When nothing else plays, play the model's idle group, or have a humanoid stand relaxed.",
     .fallback = "true"},
    {"blink", &anima_flag_type, "Blink by itself.", .fallback = "true"},
    {"breath", &anima_flag_type, "Breathe.", .fallback = "true"},
    {"physics", &anima_flag_type,
     "Swing hair and clothes. If left out, true unless the model's `.vtube.json` turns it off."},
    {"pose", &anima_flag_type, "Show one part of each pose group.", .fallback = "true"},
    {"lasting", &anima_flag_type, "If false, it is never stored.", .fallback = "true"},
    {"until_disconnect", &anima_flag_type,
     "Remove it when this connection closes, and never store it.", .fallback = "false"},
    {"node", &anima_name_type,
     "In a [cluster](cluster.md), the node to start it on. If left out, the least full."},
    {0},
};

static anima_status on_spawn(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_model *model = anima_arg_at(args, "model")->model;
    anima_spawn spawn = {.name = anima_text(args, "avatar"),
                         .model = anima_text(args, "model"),
                         .seed = (uint64_t)(int64_t)anima_number(args, "seed"),
                         .seeded = anima_given(args, "seed") != NULL,
                         .idle = anima_flag(args, "idle"),
                         .blink = anima_flag(args, "blink"),
                         .breath = anima_flag(args, "breath"),
                         .physics = anima_flag_or(args, "physics", !model->physics.starts_off),
                         .pose = anima_flag(args, "pose")};
    if (anima_given(args, "node") && call->modules->directory->ops == &anima_local_directory)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "node: this daemon is in no cluster");
    if (anima_world_find(call->world, spawn.name))
        return anima_fail(call->err, ANIMA_EXISTS, "avatar \"%s\" already exists", spawn.name);
    ANIMA_TRY(anima_refuse_dormant(call->modules->dormant, spawn.name, ANIMA_EXISTS, call->err));

    ANIMA_TRY(anima_check_avatar_share(call, spawn.name));

    anima_metadata *metadata = call->modules->metadata;
    bool owned = anima_flag(args, "until_disconnect");
    bool ephemeral = owned || !anima_flag(args, "lasting");
    if (ephemeral || call->token) {
        uint64_t owner = owned ? call->connection : 0;
        anima_avatar_meta *meta = anima_metadata_ensure(metadata, spawn.name, owner);
        if (!meta)
            return anima_no_memory(call->err);
        meta->owner = owner;
        meta->ephemeral = ephemeral;
        anima_charge_avatar(meta, anima_account_of(call));
    }
    anima_status status = anima_world_spawn(call->world, &spawn, &call->avatar, call->err);
    if (status != ANIMA_OK)
        anima_metadata_forget(metadata, spawn.name);
    anima_out_text(call->out, "avatar", spawn.name);
    return status;
}

static const anima_field remove_fields[] = {ANIMA_AVATAR_FIELD, {0}};

static anima_status on_remove(anima_call *call)
{
    if (call->avatar)
        anima_world_remove(call->world, call->avatar);
    else
        anima_dormant_remove(call->modules->dormant, anima_text(&call->args, "avatar"));
    return ANIMA_OK;
}

const anima_method anima_avatar_methods[] = {
    {"avatar.spawn",
     "Makes an avatar of a model, with the place, expressions and physics that its `.vtube.json` "
     "has saved.",
     "`avatar`.", spawn_fields, ANIMA_ROLE_ADMIN, .lasting = true, .creates = ANIMA_CREATES_AVATAR,
     .work = 5, .run = on_spawn},
    {"avatar.remove", "Removes an avatar.", NULL, remove_fields, ANIMA_ROLE_ADMIN, .lasting = true,
     .takes_dormant = true, .removes_avatar = true, .work = 5, .run = on_remove},
    {0},
};
