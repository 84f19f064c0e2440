/* Decides which host runs each rank, and which proxy starts each host. */
#pragma once

/* Completes the plan from the options. */
void layout_job(void);
