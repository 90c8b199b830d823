/* Running many fits on a team, with one report of progress and one way to stop them. */
#ifndef DX_STUDY_PACE_H
#define DX_STUDY_PACE_H

#include "base/team.h"
#include "table/table.h"

#include <stdatomic.h>

typedef struct dx_pace {
    const dx_options *options; /* the caller's */
    const char *stage;
    size_t runs;
    atomic_size_t finished;
    atomic_bool stopped;
} dx_pace;

/* The progress callback for a run on this worker; its `user` is the dx_pace. */
dx_progress_fn dx_pace_progress(size_t worker);

/* Whether each run may have a thread to itself: it can afford its own copy of the table, and calls
 * no optimiser of the caller's, which must stay on the calling thread. */
bool dx_runs_go_side_by_side(const dx_table *table, const dx_options *options);

/* Unless they go side by side, runs take turns on the calling thread, and each may use them all. */
void dx_run_each(dx_team *team, bool side_by_side, size_t count, dx_task_fn task, void *context);

#endif
