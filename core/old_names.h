/* Earlier names of what <core/anima.h> declares, so that source which uses them still builds.
 * Define ANIMA_NO_OLD_NAMES to leave them out, as this project's own build does. */
#ifndef ANIMA_OLD_NAMES_H
#define ANIMA_OLD_NAMES_H

#define anima_wire anima_archive
#define anima_wire_bytes anima_archive_bytes
#define anima_wire_check anima_archive_check
#define anima_wire_end anima_archive_end
#define anima_wire_flag anima_archive_flag
#define anima_wire_got anima_archive_check_alloc
#define anima_wire_list anima_archive_list
#define anima_wire_reader anima_archive_reader
#define anima_wire_span anima_archive_span
#define anima_wire_text anima_archive_text
#define anima_wire_try anima_archive_try
#define anima_wire_whether anima_archive_bool
#define ANIMA_WIRE ANIMA_ARCHIVE
#define ANIMA_WIRE_BELOW ANIMA_ARCHIVE_BELOW
#define ANIMA_WIRE_LIST ANIMA_ARCHIVE_LIST
#define anima_avatar_depart anima_avatar_serialize
#define anima_avatar_arrive anima_avatar_deserialize
#define anima_worn anima_active_expression
#define anima_worn_list anima_expression_stack
#define anima_wear anima_expression_request
#define anima_world_go_back anima_world_begin_rewind
#define anima_world_come_back anima_world_end_rewind

#endif
