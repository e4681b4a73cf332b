/* Moves an avatar's place over time. */
#include "core/runtime/stages/drives_internal.h"

static anima_place place_at(const anima_move *move, double elapsed)
{
    float share = elapsed < 0 ? 0 : anima_transition_share(move->transition, elapsed);
    return (anima_place){anima_mix(move->from.x, move->to.x, share),
                         anima_mix(move->from.y, move->to.y, share),
                         anima_mix(move->from.scale, move->to.scale, share),
                         anima_mix(move->from.rotation, move->to.rotation, share)};
}

void anima_move_to(anima_avatar *avatar, anima_place target, anima_transition transition)
{
    anima_move *move = &avatar->move;
    *move = (anima_move){.placed = true,
                         .from = place_at(move, anima_seconds_since(avatar, move->start)),
                         .to = target,
                         .start = avatar->world->tick,
                         .transition = transition};
}

anima_place anima_place_of(const anima_avatar *avatar)
{
    return place_at(&avatar->move, anima_seconds_since(avatar, avatar->move.start + 1));
}

bool anima_shown_place(const anima_avatar *avatar, anima_place *place)
{
    *place = avatar->move.placed ? anima_place_of(avatar) : (anima_place){.scale = 1};
    return anima_drives_move_place(avatar, place) || avatar->move.placed;
}
