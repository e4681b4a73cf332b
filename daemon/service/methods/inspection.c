/* The methods that look into an avatar: its whole state, and why a value is what it is. */
#include "daemon/service/document/document.h"
#include "daemon/service/snapshot/describe.h"
#include "daemon/service/state/events.h"
#include "daemon/service/state/metadata.h"

enum { MOST_WRITERS = 64 };

static const anima_field get_fields[] = {ANIMA_AVATAR_FIELD, {0}};

static anima_status on_get(anima_call *call)
{
    const anima_avatar *avatar = call->avatar;
    anima_out *out = call->out;
    call->tick = anima_frame_tick(call->world);
    anima_out_text(out, "avatar", avatar->name);
    anima_out_text(out, "model", avatar->model->name);
    anima_out_bool(out, "lasting", anima_avatar_lasts(call->modules->metadata, avatar->name));
    anima_write_avatar_frame(avatar, NULL, out);
    anima_out_json(out, "frame", "");
    out->needs_comma = false;
    anima_write_newest_frame(call->modules, avatar, out);

    anima_inspect_features(call);
    return ANIMA_OK;
}

static const anima_field explain_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"param", &anima_slot_type, "The value to explain.", .required = true},
    {0},
};

static anima_status on_explain(anima_call *call)
{
    return anima_trace_next_step(call->avatar, call->err);
}

/* Lists what writes to the slot in a stage, and returns whether anything does. */
static bool write_writers(anima_call *call, unsigned stage, uint32_t slot)
{
    anima_writer writers[MOST_WRITERS];
    size_t count = anima_stage_writers(call->avatar, stage, slot, writers, MOST_WRITERS);
    anima_out_array(call->out, "writers");
    for (size_t i = 0; i < count; i++) {
        anima_out_object(call->out, NULL);
        anima_out_text(call->out, "name", writers[i].name);
        if (writers[i].play)
            anima_write_play_id(call->modules->play_ids, writers[i].play, call->out);
        anima_out_end_object(call->out);
    }
    anima_out_end_array(call->out);
    return count > 0;
}

static anima_status on_explained(anima_call *call)
{
    const anima_avatar *avatar = call->avatar;
    anima_out *out = call->out;
    uint32_t slot = anima_arg_at(&call->args, "param")->slot;
    const float *before = anima_traced_row(avatar, 0);
    if (!before)
        return anima_fail(call->err, ANIMA_UNAVAILABLE,
                          "avatar \"%s\" was replaced before its next frame; ask again",
                          avatar->name);
    anima_out_text(out, "param", anima_text(&call->args, "param"));
    anima_out_float(out, "value", avatar->values[slot]);
    unsigned writer = 0;
    anima_out_array(out, "stages");
    for (unsigned stage = 0; anima_world_stage_name(call->world, stage); stage++) {
        const float *row = anima_traced_row(avatar, stage);
        bool changed = row[slot] != before[slot];
        before = row;
        anima_out_object(out, NULL);
        anima_out_text(out, "stage", anima_world_stage_name(call->world, stage));
        anima_out_float(out, "value", row[slot]);
        anima_out_bool(out, "changed", changed);
        bool written = write_writers(call, stage, slot);
        if (changed || (written && anima_world_stage_holds(call->world, stage)))
            writer = stage;
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    anima_out_text(out, "writer", anima_world_stage_name(call->world, writer));
    return ANIMA_OK;
}

const anima_method anima_inspection_methods[] = {
    {"avatar.get",
     "Gives an avatar's newest frame and all of its settings. Its `tick` is that frame's.",
     "the frame's members, and the same whole under `frame`; `model`; `lasting`; `layers` "
     "(`layer`, `weight`, `priority`, `idle`, `mask`, `default_state`, `transition_finished`, and "
     "`playing`: `play`, `motion`, the world times `start`, `end` and `fade_in_start`, `speed`, "
     "`weight`, `presence`, clip `time`, `duration`, `loop`, `overlay`, `additive`, `mirror`, "
     "`idle`, `leaving`, `ending`, `fade_in`, `fade_out`); `mood`; `expressions`, the names that "
     "are on; `toggles`; `drives`; `copies`; the settings `blink`, `look`, `breath`, `physics`, "
     "`lipsync`, `pose` and a humanoid's `posture`; `definitions`; `watches`; `attachments`; and "
     "`unbound`, the ids that its playing motions name and its model lacks.",
     get_fields, ANIMA_QUERY, .run = on_get},
    {"avatar.explain", "Follows one value through the next tick, and answers after it.",
     "`value`; `stages` (`stage`, the `value` after it, whether it `changed` that, and its "
     "`writers`, each a `name` and for a motion its `play`); and `writer`, the last stage that "
     "changed it or that holds it with a motion or a drive, or else `store`.",
     explain_fields, ANIMA_QUERY, .work = 25, .run = on_explain, .after_step = on_explained},
    {0},
};
