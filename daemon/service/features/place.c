/* An avatar's place on the screen. It needs no stage, since frames work it out from the time. */
#include "daemon/service/document/feature.h"

static const anima_field move_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"x", &anima_number_type,
     "To the right, in the renderer's units; 0 at first. On the daemon's pages, 0 is the centre "
     "and 1 the edge.",
     ANIMA_ANY_VALUE},
    {"y", &anima_number_type, "Upward, likewise.", ANIMA_ANY_VALUE},
    {"scale", &anima_number_type, "A factor; 1 at first.", ANIMA_ANY_VALUE},
    {"rotation", &anima_number_type,
     "Degrees clockwise; 0 at first. It does not wrap: from 0, 720 is two turns.", ANIMA_ANY_VALUE},
    ANIMA_TRANSITION_FIELDS,
    {0},
};

static anima_status on_move(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_move *move = &call->avatar->move;
    anima_place to = move->placed ? move->to : (anima_place){.scale = 1};
    to.x = anima_float_or(args, "x", to.x);
    to.y = anima_float_or(args, "y", to.y);
    to.scale = anima_float_or(args, "scale", to.scale);
    to.rotation = anima_float_or(args, "rotation", to.rotation);
    anima_move_to(call->avatar, to, anima_given_transition(args));
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"avatar.move", "Says where renderers should put an avatar. Its frames then carry `place`.",
     NULL, move_fields, ANIMA_LASTING_CONTROL, .run = on_move},
    {0},
};

static void write_place(const anima_avatar *avatar, anima_section_writer *writer)
{
    if (!avatar->move.placed)
        return;
    anima_out *out = anima_begin_item(writer);
    anima_out_float(out, "x", avatar->move.to.x);
    anima_out_float(out, "y", avatar->move.to.y);
    anima_out_float(out, "scale", avatar->move.to.scale);
    anima_out_float(out, "rotation", avatar->move.to.rotation);
}

static const anima_document_section section = {"place", "avatar.move", write_place};

const anima_feature anima_place_feature = {.methods = methods,
                                           .sections = ANIMA_SECTIONS(&section)};
