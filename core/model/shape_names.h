/* Guesses what a blend shape is for from its name, however an exporter spells it.
 *
 * `jawOpen`, `A25_Jaw_Open`, `blendShape1.jawOpen`, `Face_JawOpen` and `jawOpen.001` all have the
 * plain name "jawopen": lower case, with no prefix or separator, and with a final L or R written
 * out as "left" or "right". */
#ifndef ANIMA_MODEL_SHAPE_NAMES_H
#define ANIMA_MODEL_SHAPE_NAMES_H

#include "core/model/model.h"

enum { ANIMA_NO_MEANING = -1, ANIMA_MAX_MEANINGS = 256 };

/* Returns the caller's own number for a plain name, below ANIMA_MAX_MEANINGS, or
 * ANIMA_NO_MEANING. */
typedef int anima_meaning_finder(const char *plain_name);

typedef struct {
    int meaning;
    unsigned distance; /* from the plain spelling; useful only for comparing matches */
    bool guessed;      /* words were dropped that are neither a namespace nor a number */
    bool redundant;    /* a shape of the same mesh has the meaning too, and is spelled closer */
} anima_shape_match;

/* Fills in one match for each parameter. The caller should leave `redundant` shapes alone, since
 * moving them as well would double the effect. */
void anima_match_shapes(const anima_model *model, anima_meaning_finder *find,
                        anima_shape_match *matches);

/* Whether the parameter's name ends in "right" or R, as `eyeBlinkRight` and `Blink_R` do. */
bool anima_shape_is_right(const anima_param *param);

#endif
