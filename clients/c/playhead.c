/* Estimates the jitter of a stream, and steers the delay of its playback. */
#include "clients/c/playhead.h"

#include <math.h>
#include <string.h>

static const double MEMORY = 5;        /* seconds for which a lag is remembered */
static const double MARGIN = 0.002;    /* for lags a little worse than those seen */
static const double MAX_JITTER = 0.25; /* worse than this is a stall, not worth the delay */
static const double MAX_STEP = 1;      /* slower poses are shown as they come */
static const double PERSISTENCE = 0.5; /* a stall's lag that lasts this long is the new normal */
static const double JUMP = 0.5;        /* an error too large to make up by speed */
static const double SLOWER = 0.1, FASTER = 0.03; /* shares of real time; running dry looks worse */

/* One message in this many may come too late. */
enum { LATE_ONE_IN = 50, KEPT_LAGS = ANIMA_LAG_SAMPLES / LATE_ONE_IN + 1 };

static void forget_oldest(anima_playhead *playhead, size_t count)
{
    playhead->count -= count;
    memmove(playhead->samples, playhead->samples + count,
            playhead->count * sizeof *playhead->samples);
}

/* After a stall, late messages come all at once. If they keep coming late, then the route or the
 * daemon's clock has changed, and what went before says nothing. */
static size_t count_outdated(const anima_playhead *playhead, double now)
{
    const anima_lag_sample *samples = playhead->samples;
    size_t first_late = playhead->count;
    while (first_late > 0 && samples[first_late - 1].lag > playhead->least_lag + MAX_JITTER)
        first_late--;
    if (first_late < playhead->count && now - samples[first_late].arrival >= PERSISTENCE)
        return first_late;
    size_t old = 0;
    while (now - samples[old].arrival > MEMORY)
        old++;
    return old;
}

static void weigh_lags(anima_playhead *playhead)
{
    double worst[KEPT_LAGS], least = INFINITY; /* worst first */
    for (size_t rank = 0; rank < KEPT_LAGS; rank++)
        worst[rank] = -INFINITY;
    for (size_t i = 0; i < playhead->count; i++) {
        double lag = playhead->samples[i].lag;
        least = fmin(least, lag);
        for (size_t rank = 0; rank < KEPT_LAGS; rank++) {
            double displaced = fmin(worst[rank], lag);
            worst[rank] = fmax(worst[rank], lag);
            lag = displaced;
        }
    }
    playhead->least_lag = least;
    playhead->usual_lag = fmin(worst[playhead->count / LATE_ONE_IN], least + MAX_JITTER);
}

void anima_playhead_observe(anima_playhead *playhead, double daemon_time, double arrival)
{
    if (playhead->count == ANIMA_LAG_SAMPLES)
        forget_oldest(playhead, 1);
    playhead->samples[playhead->count++] = (anima_lag_sample){arrival, arrival - daemon_time};
    forget_oldest(playhead, count_outdated(playhead, arrival));
    weigh_lags(playhead);
}

double anima_playhead_move(anima_playhead *playhead, double now, double step)
{
    if (playhead->count == 0)
        return -INFINITY;
    double wanted = playhead->usual_lag + (step <= MAX_STEP ? step : 0) + MARGIN;
    double error = wanted - playhead->offset, elapsed = now - playhead->moved_at;
    if (playhead->running && fabs(error) < JUMP)
        playhead->offset += fmax(-FASTER * elapsed, fmin(error, SLOWER * elapsed));
    else
        playhead->offset = wanted;
    playhead->running = true;
    playhead->moved_at = now;
    return now - playhead->offset;
}

double anima_playhead_buffer(const anima_playhead *playhead)
{
    return playhead->running ? fmax(0, playhead->offset - playhead->least_lag) : 0;
}
