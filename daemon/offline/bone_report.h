/* What `animad check` says about a model's humanoid bones. */
#ifndef ANIMA_DAEMON_OFFLINE_BONE_REPORT_H
#define ANIMA_DAEMON_OFFLINE_BONE_REPORT_H

#include "core/model/model.h"
#include "protocol/json_out.h"

/* Prints nothing for a model that could not be taken for a humanoid. */
void anima_print_bone_report(const anima_model *model);

/* Writes the member `humanoid`, unless the model is of Live2D. */
void anima_write_bone_report(const anima_model *model, anima_out *out);

#endif
