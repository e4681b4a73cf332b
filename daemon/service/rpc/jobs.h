/* A job is work that would hold up the ticks, such as parsing a large message or decoding audio.
 * The host runs it on another thread, and the service then finishes it on its own.
 *
 * Jobs start in the order of self-clocked fair queueing: a small job passes the large ones that
 * wait, but only for as long as its like have not cost as much. So that this is fair between
 * clients, each should have only one job here at a time. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_JOBS_H
#define ANIMA_DAEMON_SERVICE_RPC_JOBS_H

#include "daemon/service/base/host.h"

#include <sys/queue.h>

/* Half of libuv's threads, since those also serve the disk. */
enum { ANIMA_MOST_RUNNING_JOBS = 2 };

/* Only jobs.c uses the members. */
typedef struct anima_jobs {
    const anima_host *host;
    TAILQ_HEAD(anima_job_list, anima_job) waiting; /* by `due` */
    uint64_t clock;                                /* the `due` of the job that started last */
    unsigned running;
} anima_jobs;

/* Embed it in whatever the work needs, and set the two functions. */
struct anima_job {
    /* On any thread. It may give up early once *cancelled is set. */
    void (*run)(anima_job *job, const atomic_bool *cancelled);
    /* Afterwards, on the service's thread. It may free the job, or add it again. */
    void (*finish)(anima_job *job);

    anima_jobs *jobs;
    uint64_t due;
    TAILQ_ENTRY(anima_job) link;
};

void anima_jobs_init(anima_jobs *jobs, const anima_host *host);

/* False if the host has no threads to lend. Work is then done where it is needed, with no job. */
bool anima_jobs_are_on(const anima_jobs *jobs);

/* Neither of the job's functions is called before this returns. `bytes` is how much it reads. */
void anima_jobs_add(anima_jobs *jobs, anima_job *job, size_t bytes);

/* Runs the jobs that wait on this thread, as cancelled, and finishes them. None may be running. */
void anima_jobs_cancel(anima_jobs *jobs);

/* For the host: call this on the service's thread once job->run has returned. */
void anima_job_finish(anima_job *job);

#endif
