/* Finished runs, a line each, so that a killed study goes on where it stopped.
 *
 * A run is found by a hash of its data, options, fold and seed, so a journal never answers for a
 * run that has changed. A line that a kill cut short is skipped. */
#ifndef DX_STUDY_JOURNAL_H
#define DX_STUDY_JOURNAL_H

#include "study/study.h"

typedef struct dx_journal {
    int descriptor; /* negative when there is no journal */
    char *scratch;  /* the file's path, if it is to go when the study ends */
} dx_journal;

/* Opens or creates the journal that the options name, and completes the runs that it holds. The
 * caller closes it whether or not this succeeds. */
dx_status dx_journal_open(dx_journal *journal, dx_study *study, const dx_options *options,
                          dx_error *error);

/* Any thread may call this. False means that the run was not recorded. */
bool dx_journal_record(const dx_journal *journal, const dx_study *study, const dx_run *run);

void dx_journal_close(dx_journal *journal, bool study_ended);

#endif
