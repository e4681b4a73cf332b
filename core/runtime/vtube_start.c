/* Starts a new avatar as its model's .vtube.json left it. An avatar that is imported, restored or
 * reloaded never comes here, so it keeps whatever its user has changed since. */
#include "core/runtime/stage.h"

static anima_status add_expressions(anima_avatar *avatar, const anima_vtube_start *start,
                                    anima_error *err)
{
    anima_expression_stack *toggles = &avatar->expressions.toggles;
    uint32_t limit = avatar->world->config.limits.toggles;
    for (uint32_t i = 0; i < start->expression_count && toggles->count < limit; i++) {
        anima_expression_request request = {&avatar->model->expressions[start->expressions[i]],
                                            .weight = 1, .fade = ANIMA_UNSET};
        ANIMA_TRY(anima_expression_add(avatar, &request, err));
        /* An expression may hide a watermark or a whole outfit, which no frame should show. */
        toggles->items[toggles->count - 1].fade_in = 0;
    }
    return ANIMA_OK;
}

anima_status anima_apply_vtube_start(anima_avatar *avatar, anima_error *err)
{
    const anima_vtube_start *start = &avatar->model->vtube.start;
    if (start->placed)
        anima_move_to(avatar, (anima_place){start->x, start->y, start->scale, start->rotation},
                      (anima_transition){0});
    return add_expressions(avatar, start, err);
}
