/* What expressions.c, which has the commands, shares with expressions_stage.c. */
#ifndef ANIMA_RUNTIME_STAGES_EXPRESSIONS_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_EXPRESSIONS_INTERNAL_H

#include "core/runtime/stage.h"

/* These two never allocate, so the stage may call them. `fade` may be ANIMA_UNSET. */
void anima_expression_fade_out(const anima_avatar *avatar, anima_active_expression *active,
                               double fade);
void anima_mood_end(anima_avatar *avatar, double fade);

/* A toggle's weight, with its fades, `age` seconds after its start. */
float anima_toggle_weight(const anima_active_expression *toggle, double age);

/* The stage's hooks. */
anima_status anima_expressions_rebind(const anima_rebind *rebind, anima_error *err);
void anima_expressions_serialize(anima_archive *archive, anima_avatar *avatar);
void anima_expressions_release(anima_avatar *avatar);

#endif
