/* Props: things that follow a joint, always or while a channel is on. */
#include "daemon/service/features/channels.h"
#include "protocol/frame.h"

#include <string.h>

enum { EDGE, SAMPLE };
static const char *const modes[] = {[EDGE] = "edge", [SAMPLE] = "sample", NULL};

/* clang-format off */
#define PROP_FIELD {"prop", &anima_name_type, "The prop's name.", .required = true}
/* clang-format on */

static const anima_field prop_add_fields[] = {
    ANIMA_AVATAR_FIELD,
    PROP_FIELD,
    ANIMA_TRANSFORM_FIELDS,
    {"joint", &anima_joint_type,
     "The joint to follow. With no channel it always does, and the transform is relative to it, "
     "without its scale at rest; else the transform is in model space."},
    {"channel", &anima_channel_type, "It follows the joint while this is on."},
    ANIMA_THRESHOLD_FIELD,
    {"mode", &anima_choice_type,
     "Take it and let go at the exact time of each edge, or at the tick that first sees the "
     "change, which builds up error.",
     .choices = modes, .fallback = "\"edge\""},
    {0},
};

static anima_status check_prop(anima_call *call)
{
    if (anima_given(&call->args, "channel") && !anima_given(&call->args, "joint"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "a prop with a channel needs a joint");
    return ANIMA_OK;
}

static anima_status on_prop_add(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *joint = anima_given(args, "joint");
    ANIMA_TRY(check_prop(call));
    anima_prop_settings prop = {.name = anima_text(args, "prop"),
                                .joint = joint ? joint->slot : ANIMA_NO_SLOT,
                                .channel = anima_text(args, "channel"),
                                .threshold = anima_number(args, "threshold"),
                                .sampled = anima_whole(args, "mode") == SAMPLE};
    anima_given_transform(args, &prop.transform);
    return anima_prop_add(call->avatar, &prop, call->err);
}

static const anima_field prop_remove_fields[] = {ANIMA_AVATAR_FIELD, PROP_FIELD, {0}};

static anima_status on_prop_remove(anima_call *call)
{
    return anima_prop_remove(call->avatar, anima_text(&call->args, "prop"), call->err);
}

static const anima_method methods[] = {
    {"prop.add",
     "Adds or replaces a prop, which follows a joint while a channel is on and stays where it was "
     "let go.",
     NULL, prop_add_fields, ANIMA_LASTING_CONTROL, .creates = ANIMA_CREATES_NAMES,
     .run = on_prop_add, .precheck = check_prop},
    {"prop.remove", "Removes a prop.", NULL, prop_remove_fields, ANIMA_LASTING_CONTROL,
     .run = on_prop_remove},
    {0},
};

static void inspect(anima_call *call)
{
    const anima_avatar *avatar = call->avatar;
    anima_out *out = call->out;
    anima_out_array(out, "attachments");
    for (uint32_t i = 0; i < avatar->props.count; i++) {
        const anima_prop *prop = &avatar->props.items[i];
        uint32_t joint = prop->settings.joint;
        anima_out_object(out, NULL);
        anima_out_text(out, "prop", prop->settings.name);
        anima_out_text(out, "joint",
                       joint == ANIMA_NO_SLOT ? NULL : avatar->model->rig.joints[joint].name);
        anima_out_text(out, "channel", prop->settings.channel);
        anima_out_text(out, "mode", modes[prop->settings.sampled ? SAMPLE : EDGE]);
        anima_out_bool(out, "held", prop->held);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_props(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->props.count; i++) {
        const anima_prop_settings *prop = &avatar->props.items[i].settings;
        anima_out *out = anima_begin_item(writer);
        anima_out_text(out, "prop", prop->name);
        anima_write_transform(&prop->transform, out);
        if (prop->joint != ANIMA_NO_SLOT)
            anima_out_text(out, "joint", avatar->model->rig.joints[prop->joint].name);
        if (prop->channel)
            anima_out_text(out, "channel", prop->channel);
        anima_out_double(out, "threshold", prop->threshold);
        anima_out_text(out, "mode", modes[prop->sampled ? SAMPLE : EDGE]);
    }
}

static bool has_prop(const anima_avatar *avatar, const anima_item *item)
{
    for (uint32_t i = 0; i < avatar->props.count; i++)
        if (anima_item_names(item, "prop", avatar->props.items[i].settings.name))
            return true;
    return false;
}

/* While a prop has nothing to follow, a loose one stands in for it, as after a reload. */
static anima_status split(anima_importer *importer, const anima_item *item, anima_item_use use,
                          anima_item_halves *halves)
{
    ANIMA_TRY(anima_declare_item_channel(importer, item, use, halves));
    anima_call *call = importer->call;
    const char *joint = anima_item_text(item, "joint"), *name = anima_item_text(item, "channel");
    const anima_channel *channel;
    anima_error unknown;
    if (joint && anima_model_joint(call->avatar->model, joint) == ANIMA_NO_SLOT)
        name = joint;
    else if (!name || (anima_channel_find(call->avatar, name, &channel, &unknown) == ANIMA_OK &&
                       channel->width == 1))
        return ANIMA_OK;
    cJSON *loose = ANIMA_NEW(call->arena, cJSON, 1);
    if (!loose)
        return anima_no_memory(call->err);
    loose->type = cJSON_Object;
    for (const cJSON *field = item->params->child; field; field = field->next)
        if (strcmp(field->string, "joint") != 0 && strcmp(field->string, "channel") != 0 &&
            !anima_append_json(call->arena, loose, field))
            return anima_no_memory(call->err);
    /* A stand-in that is there already stays where it was left. */
    bool has_stand_in = use == ANIMA_RESUME_ITEM && has_prop(call->avatar, item);
    *halves = (anima_item_halves){has_stand_in ? NULL : loose, item->params};
    return anima_note_missing(importer, name);
}

static const anima_document_section section = {"props", "prop.add", write_props, .is_list = true,
                                               .split = split};

const anima_feature anima_props_feature = {
    .methods = methods,
    .stage = &anima_props_stage,
    .sections = ANIMA_SECTIONS(&section),
    .rules = ANIMA_RULES({"prop.add", &section, "prop"}, {"prop.remove", &section, "prop"}),
    .inspect = inspect,
};
