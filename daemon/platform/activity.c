#include "daemon/platform/activity.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static _Thread_local anima_profile *attached;

static anima_profile_row *row_of(anima_profile *profile, const anima_activity *activity)
{
    anima_profile_row *smallest = profile->rows;
    for (anima_profile_row *row = profile->rows; row < profile->rows + ANIMA_PROFILE_ROWS; row++) {
        if (row->activity.name == activity->name && row->activity.method == activity->method)
            return row;
        if (row->total < smallest->total)
            smallest = row;
    }
    *smallest = (anima_profile_row){*activity};
    return smallest;
}

/* Adds the time since the last change to the current activity's row. */
static void charge(anima_profile *profile, bool ended)
{
    uint64_t now = profile->clock(), spent = now - profile->since;
    profile->since = now;
    if (!profile->current.name)
        return;
    anima_profile_row *row = row_of(profile, &profile->current);
    row->total += spent;
    row->count += ended;
    if (spent > row->longest) {
        row->longest = spent;
        row->activity = profile->current;
    }
}

anima_activity anima_activity_begin(anima_activity activity)
{
    if (!attached)
        return (anima_activity){0};
    charge(attached, false);
    anima_activity outer = attached->current;
    attached->current = activity;
    return outer;
}

void anima_activity_end(const anima_activity *outer)
{
    if (!attached)
        return;
    charge(attached, true);
    attached->current = *outer;
}

void anima_activity_set_token(const char *id)
{
    if (attached)
        strncpy(attached->current.token, id, sizeof attached->current.token - 1);
}

void anima_profile_attach(anima_profile *profile)
{
    attached = profile;
}

void anima_profile_clear(anima_profile *profile)
{
    memset(profile->rows, 0, sizeof profile->rows);
    profile->since = profile->clock();
}

anima_profile_row anima_profile_top(anima_profile *profile)
{
    charge(profile, false);
    anima_profile_row top = {0};
    for (size_t i = 0; i < ANIMA_PROFILE_ROWS; i++)
        if (profile->rows[i].total > top.total)
            top = profile->rows[i];
    return top;
}

void anima_profile_describe(const anima_profile_row *row, char *text, size_t size)
{
    const anima_activity *activity = &row->activity;
    char times[32] = "", token[32] = "", connection[48] = "";
    if (row->count > 1)
        snprintf(times, sizeof times, " (%" PRIu32 " times)", row->count);
    if (*activity->token)
        snprintf(token, sizeof token, ", token %s", activity->token);
    if (activity->connection)
        snprintf(connection, sizeof connection, ", connection %" PRIu64, activity->connection);
    snprintf(text, size, "%s%s%s%s%s%s", activity->name, activity->method ? " " : "",
             activity->method ? activity->method : "", times, token, connection);
}
