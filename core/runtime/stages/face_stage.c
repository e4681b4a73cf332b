/* The stage for VRM's rules between expressions, its blend shapes and its eye bones. */
#include "core/runtime/stage.h"

static void run(anima_step_context *step)
{
    const anima_face *face = step->model->face;
    for (unsigned i = 0; face && i < step->count; i++) {
        anima_face_resolve(face, step->avatars[i]->values);
        anima_face_turn_eyes(face, step->avatars[i]->values, step->avatars[i]->local_joints);
    }
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    if (avatar->model->face && anima_face_writes(avatar->model->face, slot))
        anima_note_writer(found, "face", 0);
}

const anima_stage anima_face_stage = {.name = "face", .run = run, .writers = writers};
