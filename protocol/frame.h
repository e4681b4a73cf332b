/* Frames and events as JSON. */
#ifndef ANIMA_PROTOCOL_FRAME_H
#define ANIMA_PROTOCOL_FRAME_H

#include "protocol/table/method.h"

/* The tick of the newest frame; 0 before the first. */
anima_tick anima_frame_tick(const anima_world *world);

/* The members of a frame from `params` on. */
void anima_write_frame_values(const anima_avatar *avatar, anima_out *out);

/* The members `t`, `r` and `s`. */
void anima_write_transform(const anima_transform *transform, anima_out *out);

/* The id of the parameter or part in a slot, or NULL if it holds something else. */
const char *anima_slot_id(const anima_model *model, uint32_t slot);

/* Writes the member `play`, as clients know the world's id. From then on they may name it. */
void anima_write_play_id(anima_service *service, uint64_t play, anima_out *out);

void anima_send_event(anima_service *service, const anima_event *event);

/* Sends `command.failed` for a scheduled call, with the error that it holds. */
void anima_send_failure(const anima_call *call);

#endif
