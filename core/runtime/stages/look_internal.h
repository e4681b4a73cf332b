/* What the runtime needs of the look stage, beyond the commands in look.h. */
#ifndef ANIMA_RUNTIME_STAGES_LOOK_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_LOOK_INTERNAL_H

#include "core/runtime/stages/look.h"

/* Fills in the standard terms whose parameters the model has, and returns how many there are. */
uint32_t anima_standard_look_terms(const anima_model *model, anima_look_term *terms);

#endif
