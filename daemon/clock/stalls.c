#include "daemon/clock/stalls.h"

#include "daemon/platform/log.h"

#include <inttypes.h>

enum { NS_PER_MS = 1000000, NS_PER_LINE = 1000000000 };

void anima_stalls_start(anima_stalls *stalls, anima_stall_settings settings)
{
    *stalls = (anima_stalls){settings, {settings.clock}};
    anima_profile_attach(&stalls->profile);
    anima_stalls_begin_span(stalls);
}

void anima_stalls_stop(anima_stalls *stalls)
{
    anima_stalls_flush(stalls);
    anima_profile_attach(NULL);
}

static void begin_span(anima_stalls *stalls, uint64_t cpu)
{
    anima_profile_clear(&stalls->profile);
    stalls->began = stalls->profile.since;
    stalls->began_cpu = cpu;
}

void anima_stalls_begin_span(anima_stalls *stalls)
{
    begin_span(stalls, stalls->settings.cpu_clock());
}

void anima_stalls_flush(anima_stalls *stalls)
{
    if (stalls->unlogged_count == 0)
        return;
    char others[48] = "";
    if (stalls->unlogged_count > 1)
        snprintf(others, sizeof others, " (the longest of %u stalls)", stalls->unlogged_count);
    anima_log(ANIMA_LOG_WARNING, "%s %" PRIu64 " ms%s: %s", stalls->settings.words,
              stalls->unlogged.length / NS_PER_MS, others, stalls->unlogged.cause);
    stalls->unlogged_count = 0;
    stalls->next_line = stalls->settings.clock() + NS_PER_LINE;
}

/* An activity's time includes any in which the thread was stopped, blocked or waiting for a core.
 * So the activity is the cause only if the thread really ran, for `ran` of the stall. */
static void find_cause(anima_stalls *stalls, uint64_t ran, anima_stall *stall)
{
    anima_profile_row top = anima_profile_top(&stalls->profile);
    char activity[ANIMA_STALL_CAUSE_BYTES * 3 / 4] = "work that has no name";
    uint64_t late = stall->length - stalls->settings.usual;
    bool is_named = top.total >= late / 4;
    if (is_named)
        anima_profile_describe(&top, activity, sizeof activity);
    if (ran >= late / 2)
        snprintf(stall->cause, sizeof stall->cause, "%s", activity);
    else
        snprintf(stall->cause, sizeof stall->cause,
                 "the process did not run for %" PRIu64 " ms%s%s", (late - ran) / NS_PER_MS,
                 is_named ? ", during " : "", is_named ? activity : "");
}

/* At a low rate of ticks the usual wait is itself long, so a stall must be half as long again. */
static bool is_stall(const anima_stalls *stalls, uint64_t length)
{
    return length > ANIMA_STALL_NS && length > stalls->settings.usual * 3 / 2;
}

static uint64_t end_span(anima_stalls *stalls, uint64_t length, uint64_t cpu)
{
    anima_stall stall = {length};
    if (is_stall(stalls, length)) {
        find_cause(stalls, cpu - stalls->began_cpu, &stall);
        stalls->count++;
        if (stalls->unlogged_count++ == 0 || length > stalls->unlogged.length)
            stalls->unlogged = stall;
    }
    if (length > stalls->longest.length)
        stalls->longest = stall;
    begin_span(stalls, cpu);
    if (stalls->began >= stalls->next_line && !stalls->holds_lines)
        anima_stalls_flush(stalls);
    return length;
}

uint64_t anima_stalls_end_span(anima_stalls *stalls)
{
    return end_span(stalls, stalls->settings.clock() - stalls->began, stalls->settings.cpu_clock());
}

uint64_t anima_stalls_end_busy_span(anima_stalls *stalls)
{
    uint64_t cpu = stalls->settings.cpu_clock(), ran = cpu - stalls->began_cpu;
    uint64_t named = anima_profile_top(&stalls->profile).total;
    return end_span(stalls, ran > named ? ran : named, cpu);
}
