#include "study/pace.h"

#define MOST_PARALLEL_VALUES 50000000

static bool keep_going(void *user, const char *stage, double fraction)
{
    (void)stage;
    (void)fraction;
    const dx_pace *pace = user;
    return !pace->stopped;
}

static bool report_and_keep_going(void *user, const char *stage, double fraction)
{
    dx_pace *pace = user;
    double done = (double)pace->finished / (double)pace->runs;
    if (!pace->stopped && dx_progress(pace->options, pace->stage, done, NULL) != DX_OK)
        pace->stopped = true;
    return keep_going(pace, stage, fraction);
}

/* Only worker 0, the calling thread, may talk to the caller. */
dx_progress_fn dx_pace_progress(size_t worker)
{
    return worker == 0 ? report_and_keep_going : keep_going;
}

bool dx_runs_go_side_by_side(const dx_table *table, const dx_options *options)
{
    return table->rows * table->column_count <= MOST_PARALLEL_VALUES &&
           !dx_options_own_optimiser(options);
}

void dx_run_each(dx_team *team, bool side_by_side, size_t count, dx_task_fn task, void *context)
{
    if (side_by_side)
        dx_team_run(team, count, task, context);
    else
        for (size_t run = 0; run < count; run++)
            task(context, run, 0);
}
