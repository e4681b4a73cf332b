/* What an avatar was asked for and its model cannot give, kept for when it can.
 *
 * Kept items follow later commands and the clock as the real things would have, so that an avatar
 * whose model gets them back is as if the model had never lacked them. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_UNRESOLVED_H
#define ANIMA_DAEMON_SERVICE_STATE_UNRESOLVED_H

#include "daemon/service/table/method.h"

/* A member of an exported document. */
typedef struct {
    const char *name;
    const char *method; /* that takes its items; NULL if no one method sets them */
    bool is_list;
    const char *key; /* the field that tells its items apart, where one may be kept in part */
} anima_section;

/* An item of a section, or the part of one, that names something the model lacks. In a list, it
 * owns both of its trees. */
typedef struct {
    const anima_section *section;
    cJSON *params;
    cJSON *above;  /* of an added expression: the names of those that lie beneath it */
    double as_of;  /* the world time, in seconds, at which its `time` or `duration` held */
    uint64_t play; /* of a play: the id that it had, or 0 */
} anima_kept_item;

/* Of two items for one thing, the later wins. */
typedef ANIMA_LIST(anima_kept_item) anima_kept;

/* kept.c */

/* Appends a copy of the item. False when memory runs out. */
bool anima_kept_add(anima_kept *kept, anima_kept_item item);
void anima_kept_drop(anima_kept *kept, uint32_t index);
void anima_kept_free(anima_kept *kept);

bool anima_kept_is(const anima_kept_item *item, const char *section);

/* A field of an item; NULL, or `otherwise`, if it is left out. */
const char *anima_kept_text(const anima_kept_item *item, const char *field);
double anima_kept_number(const anima_kept_item *item, const char *field, double otherwise);

/* Whether the item has this name in that field, in either Unicode form. */
bool anima_kept_names(const anima_kept_item *item, const char *field, const char *name);

/* The first item of a section for which that holds, or NULL. */
anima_kept_item *anima_kept_find(const anima_kept *kept, const char *section, const char *field,
                                 const char *name);

/* Whether a kept play belongs among these plays, which displace each other. */
bool anima_kept_plays_in(const anima_kept_item *play, uint32_t layer, bool overlay);

/* The world time of the coming tick, in seconds. */
double anima_kept_now(const anima_world *world);

/* A kept play's clip time, counted across loops, since the length of its clip is not known. */
double anima_kept_clip_time(const anima_kept_item *play, double now);

/* Whether it is an expression whose `duration` is over. */
bool anima_kept_has_run_out(const anima_kept_item *item, double now);

/* Whether an array of strings holds the name. */
bool anima_lists_name(const cJSON *names, const char *name);

/* The member `kept` of the avatar's document, if anything is kept. */
void anima_write_kept(const anima_kept *kept, const anima_avatar *avatar, anima_out *out);

/* kept_values.c */

/* Whether the store or a copy keeps a value for this id. */
bool anima_kept_has_value(const anima_kept *kept, const char *id);

/* After any call has run: does to kept values what it did to the store. False when memory runs out.
 */
bool anima_kept_follow_store(anima_kept *kept, const anima_call *call);

/* supersede.c */

/* NULL if the call's avatar keeps nothing. */
anima_kept *anima_kept_of(const anima_call *call);

/* Resolves a call's arguments. A command that takes something away may also name what is only
 * kept: such an expression resolves to NULL, and such an id is left out of its list. */
anima_status anima_resolve_with_kept(anima_call *call);

/* Runs a resolved call, and does to the kept items what it would have done to the real things. */
anima_status anima_run_with_kept(anima_call *call);

/* Whether a call that is otherwise live may change a kept play. */
bool anima_touches_kept_play(const anima_call *call);

#endif
