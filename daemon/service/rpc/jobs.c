#include "daemon/service/rpc/jobs.h"

/* What any job costs, in bytes, so that a stream of empty ones still moves the clock. */
enum { OVERHEAD = 16 << 10 };

void anima_jobs_init(anima_jobs *jobs, const anima_host *host)
{
    *jobs = (anima_jobs){host};
    TAILQ_INIT(&jobs->waiting);
}

bool anima_jobs_are_on(const anima_jobs *jobs)
{
    return jobs->host->start_job != NULL;
}

static void start_waiting(anima_jobs *jobs)
{
    anima_job *job;
    while (jobs->running < ANIMA_MOST_RUNNING_JOBS && (job = TAILQ_FIRST(&jobs->waiting)) &&
           jobs->host->start_job(jobs->host->context, job)) {
        TAILQ_REMOVE(&jobs->waiting, job, link);
        jobs->clock = job->due;
        jobs->running++;
    }
}

void anima_jobs_add(anima_jobs *jobs, anima_job *job, size_t bytes)
{
    job->jobs = jobs;
    job->due = jobs->clock + OVERHEAD + bytes;
    anima_job *earlier = TAILQ_LAST(&jobs->waiting, anima_job_list);
    while (earlier && earlier->due > job->due)
        earlier = TAILQ_PREV(earlier, anima_job_list, link);
    if (earlier)
        TAILQ_INSERT_AFTER(&jobs->waiting, earlier, job, link);
    else
        TAILQ_INSERT_HEAD(&jobs->waiting, job, link);
    start_waiting(jobs);
}

void anima_job_finish(anima_job *job)
{
    job->jobs->running--;
    start_waiting(job->jobs);
    job->finish(job);
}

void anima_jobs_cancel(anima_jobs *jobs)
{
    static const atomic_bool cancelled = true;
    for (anima_job *job; (job = TAILQ_FIRST(&jobs->waiting));) {
        TAILQ_REMOVE(&jobs->waiting, job, link);
        job->run(job, &cancelled);
        job->finish(job);
    }
}
