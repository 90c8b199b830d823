/* A parallel for, on threads that live for one library call, so that fork is always safe. */
#ifndef DX_BASE_TEAM_H
#define DX_BASE_TEAM_H

#include "base/isa.h"
#include "base/options.h"

typedef struct dx_team dx_team;

extern const dx_option *const dx_threads_option;

/* Reads --threads and chooses the instruction set. Threads start when first needed, so a team that
 * only ever has one task costs nothing. */
dx_status dx_team_start(const dx_options *options, dx_team **team, dx_error *error);
void dx_team_finish(dx_team *team);

size_t dx_team_size(const dx_team *team);
dx_isa dx_team_isa(const dx_team *team);

/* Runs tasks 0..count - 1, handing them out in order, and returns when all are done. `worker` is
 * below the team's size and indexes scratch memory; the calling thread is worker 0. A result must
 * not depend on which worker ran a task. A task must not use the same team. */
typedef void (*dx_task_fn)(void *context, size_t task, size_t worker);
void dx_team_run(dx_team *team, size_t count, dx_task_fn task, void *context);

/* Seconds on a clock that never steps. */
double dx_seconds(void);

#endif
