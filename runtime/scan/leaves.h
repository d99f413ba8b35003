/* Groups facts by their leaves, where most leaves have only one. */
#ifndef SCAN_LEAVES_H
#define SCAN_LEAVES_H

#include "scan/group.h"

/* As `group_frames`, for keys whose ids are their own groups. Where the values are sums, least or greatest, and few
 * facts share a leaf, the cells are in the order of the facts, and the frame has blocks that follow theirs. */
Frame *leaves_group(Job *job, const GroupRequest *request, ScanCounts *counts);

#endif
