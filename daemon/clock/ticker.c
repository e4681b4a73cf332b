/* Runs the ticks that are due, and measures their cost, their lateness and the gaps between them.
 */
#include "daemon/clock/ticker.h"

#include "daemon/platform/log.h"
#include "daemon/platform/scheduling.h"

#include <math.h>

/* Overdue ticks run back to back for this long; then commands get a turn. */
enum { CATCH_UP_TURN_NS = 8000000 };

enum { TIMING_WINDOW_SECONDS = 30 };

/* The load is averaged over about this long. */
#define LOAD_SECONDS 1.0

/* An overload begins above the first load and ends below the second. */
#define OVERLOAD_BEGINS 1.0
#define OVERLOAD_ENDS 0.8

static uint64_t next_deadline(const anima_ticker *ticker)
{
    return anima_deadline_of(&ticker->deadlines, anima_world_tick(ticker->world));
}

static bool needs_steps(const anima_ticker *ticker)
{
    return ticker->follows || anima_service_needs_steps(ticker->service);
}

static void add_timing(const anima_ticker *ticker, anima_timings *timings, uint64_t nanoseconds)
{
    anima_timings_add(timings, nanoseconds,
                      (uint64_t)(TIMING_WINDOW_SECONDS * ticker->deadlines.rate));
}

/* One stall in the middle of a tick must not pass for an overload, so each sample is capped. */
static void note_cost(anima_ticker *ticker, uint64_t cost)
{
    double rate = ticker->deadlines.rate;
    add_timing(ticker, &ticker->cost, cost);
    double seconds = (double)cost / ANIMA_NS_PER_SECOND;
    double load = fmin(seconds * rate, 4 * fmax(ticker->load, 1));
    double weight = fmin(fmax(seconds, 1 / rate) / LOAD_SECONDS, 0.1);
    ticker->load += (load - ticker->load) * weight;

    if (!ticker->overloaded && ticker->load > OVERLOAD_BEGINS) {
        ticker->overloaded = true;
        anima_log(ANIMA_LOG_WARNING,
                  "more work than time: %u avatars do not fit in a tick at %g Hz, so animation "
                  "runs slow; lower the rate or add threads",
                  anima_world_avatar_count(ticker->world), rate);
    } else if (ticker->overloaded && ticker->load < OVERLOAD_ENDS) {
        ticker->overloaded = false;
        anima_log(ANIMA_LOG_INFO, "ticks fit in their time again");
    }
}

static void skip_long_stall(anima_ticker *ticker, uint64_t now)
{
    anima_deadlines moved = ticker->deadlines;
    anima_tick next = anima_world_tick(ticker->world);
    int64_t lost = anima_deadlines_drop_backlog(&moved, next, now);
    if (ticker->follows)
        anima_world_skip_to(ticker->world, next + lost);
    else
        ticker->deadlines = moved;
    ticker->lost += lost;
    if (lost > 0 && !ticker->overloaded)
        anima_log(ANIMA_LOG_WARNING, "fell %.2f s behind the clock; going on from here",
                  (double)lost / ticker->deadlines.rate);
}

static void run_tick(anima_ticker *ticker, uint64_t now)
{
    uint64_t due = next_deadline(ticker); /* a cluster may have moved it since the alarm was set */
    add_timing(ticker, &ticker->lateness, now > due ? now - due : 0);
    if (ticker->before_tick)
        ticker->before_tick(ticker->context);
    anima_service_step(ticker->service);
    ticker->run++;
    ticker->missed += next_deadline(ticker) <= now;
}

static void run_due_ticks(anima_ticker *ticker)
{
    uint64_t now = uv_hrtime(), turn_ends = now + CATCH_UP_TURN_NS;
    ANIMA_ACTIVITY("the tick itself");
    skip_long_stall(ticker, now);
    for (bool last = false; !last;) {
        uint64_t began = now;
        run_tick(ticker, began);
        now = uv_hrtime();
        last = next_deadline(ticker) > now || now >= turn_ends;
        if (last) {
            ticker->after_ticks(ticker->context);
            now = uv_hrtime();
        }
        note_cost(ticker, now - began);
    }
}

static void on_alarm(void *context)
{
    anima_ticker *ticker = context;
    run_due_ticks(ticker);
    ticker->stalls.holds_lines = ticker->overloaded;
    add_timing(ticker, &ticker->gap, anima_stalls_end_span(&ticker->stalls));
    if (needs_steps(ticker)) {
        anima_alarm_set(&ticker->alarm, next_deadline(ticker));
        return;
    }
    anima_alarm_clear(&ticker->alarm);
    ticker->asleep = true;
    ticker->load = 0;
    anima_stalls_flush(&ticker->stalls);
}

/* Whatever gave the service work, the loop passes here before it waits again. */
static void wake_if_needed(uv_prepare_t *handle)
{
    anima_ticker *ticker = handle->data;
    if (!ticker->asleep || !needs_steps(ticker))
        return;
    ticker->asleep = false;
    anima_stalls_begin_span(&ticker->stalls);
    anima_alarm_set(&ticker->alarm, next_deadline(ticker));
}

void anima_ticker_sync(anima_ticker *ticker)
{
    if (!ticker->asleep || needs_steps(ticker))
        return;
    anima_tick present = anima_deadlines_upcoming(&ticker->deadlines, uv_hrtime());
    if (present > anima_world_tick(ticker->world))
        anima_world_skip_to(ticker->world, present);
}

void anima_ticker_start(anima_ticker *ticker, uv_loop_t *loop, anima_service *service,
                        const anima_config *config, void (*after_ticks)(void *), void *context)
{
    ticker->service = service;
    ticker->world = anima_service_world(service);
    ticker->after_ticks = after_ticks;
    ticker->context = context;
    ticker->asleep = true;
    ticker->started = uv_hrtime();
    ticker->deadlines = anima_deadlines_start(config->rate, config->catch_up, ticker->started);
    anima_stalls_start(&ticker->stalls,
                       (anima_stall_settings){"no tick for",
                                              (uint64_t)(ANIMA_NS_PER_SECOND / config->rate),
                                              uv_hrtime, anima_thread_cpu_time});
    anima_alarm_open(&ticker->alarm, loop, config->precise_timer, on_alarm, ticker);
    uv_prepare_init(loop, &ticker->before_wait);
    ticker->before_wait.data = ticker;
    uv_prepare_start(&ticker->before_wait, wake_if_needed);
}

void anima_ticker_follow(anima_ticker *ticker, int64_t elapsed, uint64_t now)
{
    anima_deadlines_align(&ticker->deadlines, elapsed, now);
    if (!ticker->follows)
        anima_world_skip_to(ticker->world, anima_deadlines_upcoming(&ticker->deadlines, now));
    ticker->follows = true;
}

void anima_ticker_stop(anima_ticker *ticker)
{
    if (!ticker->service)
        return;
    uv_close((uv_handle_t *)&ticker->before_wait, NULL);
    anima_alarm_close(&ticker->alarm);
    anima_stalls_stop(&ticker->stalls);
}

static void write_seconds(anima_out *out, const char *key, uint64_t nanoseconds)
{
    anima_out_double(out, key, (double)nanoseconds / ANIMA_NS_PER_SECOND);
}

static void write_timings(anima_out *out, const char *key, const anima_timings *timings)
{
    anima_timing_summary summary = anima_timings_summary(timings);
    anima_out_object(out, key);
    write_seconds(out, "mean", summary.mean);
    write_seconds(out, "p50", summary.p50);
    write_seconds(out, "p99", summary.p99);
    write_seconds(out, "max", summary.max);
    anima_out_end_object(out);
}

void anima_ticker_write_status(const anima_ticker *ticker, anima_out *out)
{
    write_seconds(out, "uptime", uv_hrtime() - ticker->started);
    anima_out_object(out, "ticks");
    anima_out_integer(out, "run", ticker->run);
    anima_out_integer(out, "missed", ticker->missed);
    anima_out_integer(out, "lost", ticker->lost);
    anima_out_end_object(out);
    write_timings(out, "tick_cost", &ticker->cost);
    write_timings(out, "tick_lateness", &ticker->lateness);
    write_timings(out, "tick_gap", &ticker->gap);
    anima_out_object(out, "stalls");
    anima_out_integer(out, "count", ticker->stalls.count);
    write_seconds(out, "longest_gap", ticker->stalls.longest.length);
    if (*ticker->stalls.longest.cause)
        anima_out_text(out, "cause", ticker->stalls.longest.cause);
    anima_out_end_object(out);
    anima_out_float(out, "load", (float)ticker->load);
}
