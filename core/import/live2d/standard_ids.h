/* Live2D's standard parameters, which are spelled ParamAngleX or, in old models, PARAM_ANGLE_X. */
#ifndef ANIMA_IMPORT_LIVE2D_STANDARD_IDS_H
#define ANIMA_IMPORT_LIVE2D_STANDARD_IDS_H

#include "core/model/model.h"

/* Sets a parameter's bounds and default from its id. An id that is not standard gets 0 and no
 * bounds. */
void anima_give_usual_range(anima_param *param);

bool anima_is_standard_eye(const char *id);
bool anima_is_standard_mouth(const char *id);

/* The slot of a standard id such as ParamAngleX, in either spelling, or ANIMA_NO_SLOT. */
uint32_t anima_standard_param(const anima_model *model, const char *standard);

#endif
