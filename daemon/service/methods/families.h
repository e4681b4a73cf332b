/* The built-in rows of the method table, one array for each file here. */
#ifndef ANIMA_DAEMON_SERVICE_METHODS_FAMILIES_H
#define ANIMA_DAEMON_SERVICE_METHODS_FAMILIES_H

#include "daemon/service/table/method.h"

extern const anima_method anima_model_methods[], anima_avatar_methods[], anima_inspection_methods[],
    anima_motion_methods[], anima_definition_methods[], anima_param_methods[],
    anima_store_methods[], anima_expression_methods[], anima_stage_methods[],
    anima_channel_methods[], anima_hotkey_methods[], anima_stream_methods[], anima_server_methods[];

extern const anima_method anima_avatar_list_methods[], anima_token_methods[],
    anima_transfer_methods[];

extern const anima_method anima_speech_methods[], anima_physics_methods[];

/* The usual row: a command to one avatar, whose effect should outlive a restart. */
#define ANIMA_LASTING_CONTROL .role = ANIMA_ROLE_CONTROL, .lasting = true
#define ANIMA_QUERY .role = ANIMA_ROLE_VIEW, .immediate = true

/* A list of the ids in these slots. */
void anima_write_ids(anima_out *out, const char *key, const anima_model *model, anima_slots slots);

/* A list of the ids that a motion names and its model lacks. */
void anima_write_unbound(anima_out *out, const anima_motion *motion);

/* Members of an `avatar.get` result, each from the family that sets them. */
void anima_write_layers(anima_call *call);
void anima_write_definitions(anima_call *call);
void anima_write_drives(anima_call *call);
void anima_write_copies(anima_call *call);
void anima_write_expressions(anima_call *call);
void anima_write_watches(anima_call *call);

/* The lasting ones leave out live values, and whatever only follows the model. */
typedef enum { ANIMA_ALL_SETTINGS, ANIMA_LASTING_SETTINGS } anima_settings_kind;

/* A member for each stage that runs by itself. */
void anima_write_stages(const anima_avatar *avatar, anima_settings_kind kind, anima_out *out);
void anima_write_physics(const anima_avatar *avatar, anima_settings_kind kind, anima_out *out);

/* The member `mask`. */
void anima_write_mask(const anima_model *model, const anima_layer *layer, anima_out *out);

/* The members of a model's description. */
void anima_write_description(const anima_model *model, anima_out *out);
void anima_describe_model(const anima_model *model, anima_out *out); /* as one JSON object */
const char *anima_format_word(anima_format format);

#endif
