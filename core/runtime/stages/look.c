/* The look stage and its commands. */
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/joints_internal.h"

#include <stdlib.h>

/* The top speed is a distance in one tick, whatever the rate, as in Live2D's runtime. */
#define TOP_SPEED (4.0F / 30)
#define SECONDS_TO_TOP_SPEED 0.15
#define NEAR_ENOUGH 0.01F

uint32_t anima_standard_look_terms(const anima_model *model, anima_look_term *terms)
{
    static const struct {
        const char *id;
        float x, y, xy;
    } standard[ANIMA_STANDARD_LOOK_TERMS] = {
        {"ParamAngleX", 30, 0, 0},     {"ParamAngleY", 0, 30, 0},  {"ParamAngleZ", 0, 0, -30},
        {"ParamBodyAngleX", 10, 0, 0}, {"ParamEyeBallX", 1, 0, 0}, {"ParamEyeBallY", 0, 1, 0},
    };
    uint32_t count = 0;
    for (size_t i = 0; i < ANIMA_COUNT(standard); i++) {
        uint32_t slot = anima_model_param(model, standard[i].id);
        if (slot != ANIMA_NO_SLOT)
            terms[count++] = (anima_look_term){slot, standard[i].x, standard[i].y, standard[i].xy};
    }
    return count;
}

static void shorten(float vector[2], float most)
{
    float length = sqrtf(vector[0] * vector[0] + vector[1] * vector[1]);
    if (length > most) {
        vector[0] *= most / length;
        vector[1] *= most / length;
    }
}

static bool has_arrived(const anima_look *look)
{
    return fabsf(look->target[0] - look->point[0]) <= NEAR_ENOUGH &&
           fabsf(look->target[1] - look->point[1]) <= NEAR_ENOUGH;
}

static void approach(anima_look *look, double rate)
{
    float push = (float)(TOP_SPEED / (rate * SECONDS_TO_TOP_SPEED));
    float gap[2] = {look->target[0] - look->point[0], look->target[1] - look->point[1]};
    float distance = sqrtf(gap[0] * gap[0] + gap[1] * gap[1]);
    float change[2] = {TOP_SPEED * gap[0] / distance - look->velocity[0],
                       TOP_SPEED * gap[1] / distance - look->velocity[1]};
    shorten(change, push);
    look->velocity[0] += change[0];
    look->velocity[1] += change[1];
    /* The point moves no faster than lets it stop at the target. */
    shorten(look->velocity, (sqrtf(push * push + 8 * push * distance) - push) / 2);
    look->point[0] += look->velocity[0];
    look->point[1] += look->velocity[1];
}

static bool is_aside(const anima_look *look)
{
    return look->enabled && (look->point[0] != 0 || look->point[1] != 0);
}

/* The slots of a VRM model's look presets, in `room`. */
static anima_slots gaze_slots(const anima_model *model, uint32_t room[4])
{
    const anima_gaze *gaze = model->face ? &model->face->gaze : NULL;
    if (!gaze || gaze->type == ANIMA_GAZE_NONE)
        return (anima_slots){0};
    memcpy(room, (uint32_t[]){gaze->left, gaze->right, gaze->up, gaze->down}, 4 * sizeof *room);
    return (anima_slots){room, 4};
}

static void aim_gaze(const anima_step_context *step, unsigned index, float x, float y)
{
    uint32_t room[4];
    anima_slots presets = gaze_slots(step->model, room);
    float before[4], *row = step->avatars[index]->values;
    for (uint32_t i = 0; i < presets.count; i++)
        before[i] = row[room[i]];
    anima_face_look(step->model->face, x, y, row);
    for (uint32_t i = 0; i < presets.count; i++)
        row[room[i]] =
            anima_mix(before[i], row[room[i]], anima_undriven_share(step, index, room[i]));
}

static void turn(const anima_step_context *step, unsigned index)
{
    const anima_model *model = step->model;
    const anima_look *look = &step->avatars[index]->look;
    float x = look->point[0], y = look->point[1], *row = step->avatars[index]->values;
    for (uint32_t i = 0; i < look->term_count; i++) {
        const anima_look_term *term = &look->terms[i];
        float amount = (term->x * x + term->y * y + term->xy * x * y) *
                       anima_undriven_share(step, index, term->slot);
        row[term->slot] = anima_fit(model, term->slot, row[term->slot] + amount);
    }
    if (model->face && is_aside(look))
        aim_gaze(step, index, x, y);
}

static void run(anima_step_context *step)
{
    anima_block *block = step->block;
    anima_lanes *points = block->hot.look_point;
    for (unsigned lanes = (step->stale | block->turning) & block->occupied; lanes;) {
        unsigned lane = anima_next_lane(&lanes);
        anima_avatar *avatar = anima_visit(step, lane);
        anima_look *look = &avatar->look;
        if (look->moving) {
            if (step->tick > avatar->spawn_tick)
                approach(look, step->rate);
            look->moving = !has_arrived(look);
            anima_stay_awake(step);
        }
        anima_mark_lane(&block->turning, lane, look->moving);
        points[0].of[lane] = look->point[0];
        points[1].of[lane] = look->point[1];
    }
    for (unsigned i = 0; i < step->special_count; i++)
        if (step->avatars[i]->look.enabled)
            turn(step, i);
    const anima_avatar_pool *pool = block->pool;
    anima_columns plain = anima_columns_of(step, step->plain);
    plain.held = anima_held_shares(step);
    step->kernels->look(&plain, pool->look_terms, pool->look_term_count, points);
}

void anima_look_at(anima_avatar *avatar, float x, float y)
{
    avatar->look.target[0] = anima_clamp(x, -1, 1);
    avatar->look.target[1] = anima_clamp(y, -1, 1);
    avatar->look.moving = !has_arrived(&avatar->look);
    avatar->look.has_aim = false;
    anima_mark_dirty(avatar);
}

static bool has_head(const anima_model *model)
{
    return anima_t_pose_has(model->rig.t_pose, ANIMA_HEAD);
}

anima_status anima_look_aim(anima_avatar *avatar, const float point[3], anima_error *err)
{
    if (!has_head(avatar->model))
        return anima_fail(
            err, ANIMA_BAD_VALUE,
            "a target needs a humanoid's head, which model \"%s\" lacks; give x and y",
            avatar->model->name);
    memcpy(avatar->look.aim, point, sizeof avatar->look.aim);
    avatar->look.has_aim = true;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

void anima_look_steer(anima_step_context *step, anima_avatar *avatar, float x, float y)
{
    anima_look *look = &avatar->look;
    look->target[0] = x;
    look->target[1] = y;
    look->moving = !has_arrived(look);
    anima_mark_lane(&step->block->turning, avatar->lane, look->moving);
    if (look->moving)
        anima_stay_awake(step);
}

static void release(anima_avatar *avatar)
{
    if (avatar->look.own_terms)
        free((anima_look_term *)avatar->look.terms);
}

/* Gives the avatar its own copy of the terms, with slots translated through `map` unless it is
 * NULL. */
static anima_status own_terms(anima_avatar *avatar, const anima_look_term *terms, uint32_t count,
                              const uint32_t *map, anima_error *err)
{
    anima_look_term *copy = calloc((size_t)count + 1, sizeof *copy);
    if (!copy)
        return anima_no_memory(err);
    uint32_t kept = anima_remap(copy, terms, count, sizeof *copy, map);
    release(avatar);
    avatar->look.terms = copy;
    avatar->look.term_count = kept;
    avatar->look.own_terms = true;
    return ANIMA_OK;
}

anima_status anima_look_set(anima_avatar *avatar, bool enabled, const anima_look_term *terms,
                            uint32_t count, anima_error *err)
{
    if (terms)
        ANIMA_TRY(own_terms(avatar, terms, count, NULL, err));
    avatar->look.enabled = enabled;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

static void use_standard_terms(anima_avatar *avatar)
{
    avatar->look.terms = avatar->block->pool->look_terms;
    avatar->look.term_count = avatar->block->pool->look_term_count;
    avatar->look.own_terms = false;
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)spawn;
    use_standard_terms(avatar);
    return anima_look_set(avatar, true, NULL, 0, err);
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    const anima_look *old = &rebind->from->look;
    rebind->to->look = *old;
    rebind->to->look.has_aim &= has_head(rebind->to->model);
    use_standard_terms(rebind->to);
    return old->own_terms
               ? own_terms(rebind->to, old->terms, old->term_count, rebind->slot_map, err)
               : ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_look, 56);
static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_look *look = &avatar->look;
    ANIMA_ARCHIVE(archive, look->target);
    ANIMA_ARCHIVE(archive, look->point);
    ANIMA_ARCHIVE(archive, look->velocity);
    ANIMA_ARCHIVE(archive, look->enabled);
    ANIMA_ARCHIVE(archive, look->moving);
    ANIMA_ARCHIVE(archive, look->has_aim);
    ANIMA_ARCHIVE(archive, look->aim);
    anima_archive_check(archive, !look->has_aim || has_head(avatar->model));
    ANIMA_ARCHIVE(archive, look->own_terms);
    if (look->own_terms)
        ANIMA_ARCHIVE_ARRAY(archive, look->terms, look->term_count);
    else if (archive->reading)
        use_standard_terms(avatar);
    for (uint32_t i = 0; look->own_terms && i < look->term_count; i++) {
        anima_look_term *term = (anima_look_term *)&look->terms[i];
        ANIMA_ARCHIVE(archive, *term);
        anima_archive_check(archive, term->slot < avatar->model->row_size);
    }
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    uint32_t room[4];
    bool moves = anima_slots_have(gaze_slots(avatar->model, room), slot);
    for (uint32_t i = 0; i < avatar->look.term_count; i++)
        moves |= avatar->look.terms[i].slot == slot;
    if (moves && is_aside(&avatar->look))
        anima_note_writer(found, "look", 0);
}

static bool is_special(const anima_avatar *avatar)
{
    return avatar->look.own_terms || !avatar->look.enabled;
}

const anima_stage anima_look_stage = {.name = "look",
                                      .run = run,
                                      .is_special = is_special,
                                      .start = start,
                                      .rebind = rebind_state,
                                      .serialize = serialize,
                                      .release = release,
                                      .writers = writers};
